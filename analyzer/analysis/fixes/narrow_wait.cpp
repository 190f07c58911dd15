// event_wait: narrow or drop a wait. Only one that leaves its two streams with nothing to do side by side is doubted:
// nobody makes a second stream for that.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/fixes/flow.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/analysis/program/orderings.hpp"
#include "analyzer/analysis/window/period.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;
using StreamPair = std::pair<StreamId, StreamId>;  // Waited for, and waiting.

/// A stream wait, with the last work before its event and the first work after it.
struct EventLink {
  StepId wait, from, to;
};

std::vector<EventLink> list_links(const Program& program) {
  std::vector<EventLink> links;
  std::set<StepId> listed;
  for (const Ordering& ordering : derive_orderings(program).all) {
    if (ordering.rule != Rule::Event) continue;
    const Step &wait = program.steps[ordering.via], &from = program.steps[ordering.from],
               &to = program.steps[ordering.to];
    const bool direct = from.stream == program.steps[wait.record].stream && to.stream == wait.stream;
    if (direct && !wait.inserted && from.kind == StepKind::Issue && to.kind == StepKind::Issue &&
        listed.insert(ordering.via).second)
      links.push_back({ordering.via, ordering.from, ordering.to});
  }
  std::sort(links.begin(), links.end(), [](const EventLink& a, const EventLink& b) { return a.wait < b.wait; });
  return links;
}

StreamPair streams_of(const Graph& graph, const Program& program, const EventLink& link) {
  return {graph.ops.stream[program.work_of(link.from)->op], graph.ops.stream[program.work_of(link.to)->op]};
}

struct Doubts {
  struct FirstWait {
    OpId target, waiter;
  };
  std::map<StreamPair, FirstWait> pairs;  // With the first such wait in the trace.
  std::set<StreamPair> in_rounds;         // Those that wait more than once before the GPU drains.
};

Doubts find_doubts(const Evidence& evidence) {
  const Graph& graph = evidence.graph;
  Doubts doubts;
  std::map<StreamId, std::vector<Interval>> intervals;
  std::set<StreamPair> pairs;
  for (const Program& program : evidence.programs) {
    for (const GpuWork& work : program.works) {
      if (work.op != kNone) intervals[graph.ops.stream[work.op]].push_back(work.recorded);
    }
    std::set<StreamPair> seen;
    for (const EventLink& link : list_links(program)) {
      if (!seen.insert(streams_of(graph, program, link)).second)
        doubts.in_rounds.insert(streams_of(graph, program, link));
    }
    pairs.merge(seen);
  }
  std::map<StreamId, IntervalSet> busy;
  for (auto& [stream, parts] : intervals) busy[stream] = IntervalSet(std::move(parts));
  std::erase_if(pairs, [&](const StreamPair& pair) {
    const IntervalSet &first = busy[pair.first], &second = busy[pair.second];
    return pair.first == pair.second ||
           common_length(first, second) >= kHardlyAnyOverlap * std::min(first.length(), second.length());
  });
  for (OpId op{0}; op < graph.ops.end_id() && doubts.pairs.size() < pairs.size(); ++op) {
    for (const Edge& edge : graph.dependencies.before(op)) {
      const StreamPair pair(graph.ops.stream[edge.from], graph.ops.stream[op]);
      if (edge.kind == EdgeKind::Event && pairs.contains(pair))
        doubts.pairs.try_emplace(pair, Doubts::FirstWait{edge.from, op});
    }
  }
  return doubts;
}

/// A prefetcher starts with one round of uploads more than it waits for, so its first wait covers two alike.
bool runs_a_round_ahead(const Graph& graph, OpId first_target, Index round) {
  const auto back = [&](OpId op, Index steps) {
    for (; steps > 0 && op != kNone; --steps) op = graph.order.previous_in_stream[op];
    return op;
  };
  const OpId round_before = back(first_target, round);
  return back(round_before, round - 1) != kNone && graph.ops.bytes[round_before] == graph.ops.bytes[first_target];
}

/// A trace may begin long after that start. Then the buffers tell: nothing is given them until the stream waits again.
bool is_used_a_round_later(const Graph& graph, Doubts::FirstWait wait, Index round) {
  std::set<model::BufferId> filled;
  for (OpId op = wait.target; round > 0 && op != kNone; --round, op = graph.order.previous_in_stream[op]) {
    for (const model::Use& use : uses_of(graph.process, op)) {
      if (use.access == model::Access::Writes && use.buffer != kNone) filled.insert(use.buffer);
    }
  }
  const auto is_such_a_wait = [&](const Edge& edge) {
    return edge.kind == EdgeKind::Event && graph.ops.stream[edge.from] == graph.ops.stream[wait.target];
  };
  const auto is_filled = [&](const model::Use& use) { return filled.contains(use.buffer); };
  int waits = 0;
  for (OpId op = wait.waiter; op != kNone && waits <= 2; op = graph.order.next_in_stream[op]) {
    waits += std::ranges::any_of(graph.dependencies.before(op), is_such_a_wait) ? 1 : 0;
    if (graph.ops.given[op] == kNone) return false;
    if (std::ranges::any_of(uses_of(graph.process, op), is_filled)) return waits == 2;
  }
  return false;
}

/// The first of the uploads that the link covers and the one before it did not, and their number.
std::pair<StepId, Index> round_of_uploads(const Graph& graph, const Program& program, const EventLink& link,
                                          StepId covered) {
  StepId first = link.from;
  for (Index count = 1;; ++count) {
    const StepId earlier = program.step_of(graph.order.previous_in_stream[program.work_of(first)->op]);
    if (earlier == kNone || earlier == covered || program.work_of(earlier) == nullptr ||
        program.work_of(earlier)->kind != OpKind::H2D)
      return {first, count};
    first = earlier;
  }
}

void narrow(Proposal& out, const Doubts& doubts) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  std::map<StreamPair, std::pair<StepId, StepId>> earlier;  // The record and the work that the last wait was for.
  for (const EventLink& link : list_links(program)) {
    const StreamPair pair = streams_of(graph, program, link);
    const StepId record = program.steps[link.wait].record;
    const auto [earlier_record, covered] = std::exchange(earlier[pair], {record, link.from});
    if (!doubts.pairs.contains(pair)) continue;
    const GpuWork &from = *program.work_of(link.from), &to = *program.work_of(link.to);
    StepId enough = kNone;
    if (usually_feeds(from, to)) {
      // If the uploads also wait for the kernels, that wait is the one in doubt, and this one delivers their input.
      if (from.kind != OpKind::H2D || to.kind != OpKind::Compute || doubts.pairs.contains({pair.second, pair.first}))
        continue;
      const auto [first, count] = round_of_uploads(graph, program, link, covered);
      const Doubts::FirstWait first_wait = doubts.pairs.at(pair);
      const bool prefetches =
          runs_a_round_ahead(graph, first_wait.target, count) || is_used_a_round_later(graph, first_wait, count);
      if (!prefetches && (count == 1 || program.steps[first].site == program.steps[link.from].site)) continue;
      if (!prefetches) enough = first;
    }
    const Wait& wait = graph.waits[to.op];
    const OpId previous = graph.order.previous_in_stream[to.op];
    const Time free = std::clamp(previous == kNone ? wait.issued : graph.ops.end[previous], wait.issued, wait.ready);
    const SeenWait seen{
        {wait.dependency == from.op ? free : wait.ready, wait.ready}, to.op, from.op, program.steps[link.wait].call};
    const bool copies = is_transfer(from.kind) || is_transfer(to.kind);
    const PartKey key = scramble(program.steps[link.wait].site) + 2 * is_transfer(from.kind) + is_transfer(to.kind);
    out.add(key, std::array{link.wait, record}, seen, [&, before = earlier_record](Edit& edit) {
      if (enough != kNone)
        return edit.wait_for_instead(link.wait, edit.record(after(enough), program.steps[enough].stream, "needed"),
                                     "needed");
      copies || doubts.in_rounds.contains(pair) ? edit.wait_a_round_earlier(link.wait, before)
                                                : edit.remove_wait(link.wait);
    });
  }
}

Advice advise_narrowing(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const std::string blocker = describe_op(process, worst.blocker);
  std::string diagnosis =
      format("{} makes {} wait for all that {} was given before the event, so {} ", describe_call(process, worst.call),
             stream_label(process, graph.ops.stream[worst.waiter]),
             stream_label(process, graph.ops.stream[worst.blocker]), describe_op(process, worst.waiter));
  diagnosis += worst.when.length() > 0 ? format("waited {} for {}", duration_text(worst.when.length()), blocker)
                                       : "comes after " + blocker;
  return {"Narrow or drop this wait",
          diagnosis + ". The two streams hardly ever run together." + other_sites(graph, parts)};
}

}  // namespace

void propose_narrower_waits(const Evidence& evidence, std::vector<Fix>& fixes) {
  Doubts doubts = find_doubts(evidence);
  if (doubts.pairs.empty()) return;
  fixes.push_back({Cause::EventWait, "narrow_wait",
                   [doubts = std::move(doubts)](Proposal& out) { narrow(out, doubts); },
                   [&graph = evidence.graph](auto parts) { return advise_narrowing(graph, parts); }});
}

}  // namespace whywait::analysis
