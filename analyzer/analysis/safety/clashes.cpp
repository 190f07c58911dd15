#include "analyzer/analysis/safety/clashes.hpp"

#include <algorithm>
#include <unordered_map>

namespace whywait::analysis {
namespace {

using model::Access;

/// Of one stream's unordered touches of one allocation, from the latest back.
constexpr std::size_t kMostTouchesLookedBack = 256;

Clash possible(Suspicion suspicion) { return {Clash::Kind::Possible, suspicion}; }

/// Two buffers that lie in the same memory.
Clash clash_across(const Graph& graph, const Touch& first, const Touch& second) {
  const model::Buffer &one = graph.process.buffers.rows[first.use->buffer],
                      &other = graph.process.buffers.rows[second.use->buffer];
  if (one.address >= other.address + other.bytes || other.address >= one.address + one.bytes) return {};
  if (one.within == second.use->buffer || other.within == first.use->buffer) return possible(Suspicion::OneAllocation);
  return second.use->first ? Clash{Clash::Kind::Reuse} : possible(Suspicion::Recycled);
}

Clash clash_of_range_and_pointer(const Touch& range, const Touch& pointer) {
  if (pointer.start < range.start || pointer.start >= range.start + range.use->bytes)
    return possible(Suspicion::OneAllocation);
  if (!range.use->exact) return possible(Suspicion::Gaps);
  if (range.roams && pointer.roams) return possible(Suspicion::OneBase);
  return {Clash::Kind::Race};
}

/// Each chain's rows, in order.
template <typename Row>
using ByChain = std::vector<std::pair<Index, std::vector<const Row*>>>;

template <typename Row>
void file(ByChain<Row>& lists, const Row& row, Index chain) {
  auto list = std::find_if(lists.rbegin(), lists.rend(), [&](const auto& other) { return other.first == chain; });
  (list == lists.rend() ? lists.emplace_back(chain, std::vector<const Row*>()) : *list).second.push_back(&row);
}

class UnorderedPairs {
 public:
  UnorderedPairs(const HappensBefore& order, const UnorderedVisitor& visit) : order_(order), visit_(visit) {}

  void look_back(const Touch& second) {
    const auto found = touches_.find(second.memory);
    if (found == touches_.end()) return;
    for (const bool writers : {true, false}) {
      if (!writers && !may_write(second)) continue;
      for (const auto& [chain, earlier] : found->second[writers]) {
        for (auto first = earlier.rbegin(); first != earlier.rend() && !order_.holds((*first)->step, second.moment());
             ++first) {
          const bool too_far = static_cast<std::size_t>(first - earlier.rbegin()) == kMostTouchesLookedBack;
          complete &= !too_far;
          if (too_far || visit_.touches(**first, second)) break;
        }
      }
    }
  }

  /// One pair is enough to cast a step's suspicion.
  void look_back(const Reach& second) {
    for (auto& [chain, earlier] : reaches_[static_cast<std::size_t>(second.scope)][!second.suspicion]) {
      for (std::size_t at = earlier.size(); at-- > 0;) {
        if (order_.holds(earlier[at]->step, second.step)) break;
        if (!visit_.reaches(*earlier[at], second)) continue;
        if (second.suspicion) return;
        earlier.erase(earlier.begin() + static_cast<std::ptrdiff_t>(at));
      }
    }
  }

  void add(const Touch& touch) { file(touches_[touch.memory][may_write(touch)], touch, order_.chain_of(touch.step)); }

  void add(const Reach& reach) {
    file(reaches_[static_cast<std::size_t>(reach.scope)][reach.suspicion.has_value()], reach,
         order_.chain_of(reach.step));
  }

  bool complete = true;

 private:
  static bool may_write(const Touch& touch) { return touch.use->access != Access::Reads; }

  const HappensBefore& order_;
  const UnorderedVisitor& visit_;
  std::unordered_map<Touch::Key, std::array<ByChain<Touch>, 2>> touches_;
  std::array<std::array<ByChain<Reach>, 2>, 4> reaches_;
};

}  // namespace

Clash clash_of(const Graph& graph, const Program& program, const Touch& first, const Touch& second) {
  const model::Use &one = *first.use, &other = *second.use;
  const GpuWork &earlier = *program.work_of(first.step), &later = *program.work_of(second.step);
  // Pageable memory is staged before the call returns.
  if (first.on_host && earlier.pageable()) return {};
  const bool both_download =
      first.on_host && second.on_host && one.access == Access::Writes && other.access == Access::Writes;
  if (both_download && later.host.renewed) return {};
  if (first.buffer != second.buffer) return clash_across(graph, first, second);
  // A pool's call stands for all of its buffer.
  if (earlier.op == kNone || later.op == kNone) return {Clash::Kind::Race};
  if (one.by_shift || other.by_shift) return possible(Suspicion::Shifted);
  if (one.bytes > 0 && other.bytes > 0) {
    if (first.start >= second.start + other.bytes || second.start >= first.start + one.bytes) return {};
    return one.exact && other.exact ? Clash{Clash::Kind::Race} : possible(Suspicion::Gaps);
  }
  Clash clash{Clash::Kind::Race};
  if (one.bytes > 0 || other.bytes > 0) {
    clash = one.bytes > 0 ? clash_of_range_and_pointer(first, second) : clash_of_range_and_pointer(second, first);
  } else if (first.start != second.start) {
    clash = possible(Suspicion::OneAllocation);
  } else if (graph.ops.name[earlier.op] == graph.ops.name[later.op] && one.parameter == other.parameter &&
             compare_arguments(graph.process, earlier.op, later.op).values != 0) {
    clash = possible(Suspicion::OneBase);
  }
  const bool known_write = one.access == Access::Writes || other.access == Access::Writes;
  return clash.kind == Clash::Kind::Race && !known_write ? possible(Suspicion::Constness) : clash;
}

bool visit_unordered(const Program& program, const Touches& touches, const HappensBefore& order,
                     const UnorderedVisitor& visit) {
  UnorderedPairs pairs(order, visit);
  for (StepId id = program.first; id != kNone; id = program.steps[id].later) {
    const std::span<const Reach> reaches = visit.reaches ? touches.reach_of(id) : std::span<const Reach>();
    if (touches_data(program.steps[id]) && (!visit.wanted || visit.wanted(id))) {
      for (const Touch& touch : touches.of(id)) pairs.look_back(touch);
      for (const Reach& reach : reaches) pairs.look_back(reach);
    }
    for (const Touch& touch : touches.of(id)) pairs.add(touch);
    for (const Reach& reach : reaches) pairs.add(reach);
  }
  return pairs.complete;
}

}  // namespace whywait::analysis
