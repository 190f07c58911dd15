#include "analyzer/analysis/safety/aliases.hpp"

#include <algorithm>

#include "analyzer/analysis/window/period.hpp"

namespace whywait::analysis {
namespace {

using model::Access;
using model::BufferId;

constexpr std::uint64_t kPoolRounding = 512;  // PyTorch's and CuPy's.

/// No address has the top bit.
Touch::Key made_up_key(std::uint64_t first, std::uint64_t second) {
  return scramble(scramble(first) + second) | Touch::Key{1} << 63;
}

}  // namespace

Aliases::Aliases(const Graph& graph, const Program& program) : graph_(graph), program_(program) {
  const model::Buffers& buffers = graph.process.buffers;
  std::vector<BufferId> freed;
  for (const Step& step : program.steps) {
    if (step.kind != StepKind::Removed || step.inserted || step.call == kNone) continue;
    for (const model::Use& use : buffers.uses_of(graph.calls.given[step.call])) {
      if (use.buffer != kNone && buffers.rows[use.buffer].kind != model::BufferKind::Registered)
        freed.push_back(use.buffer);
    }
  }
  std::ranges::sort(freed, {}, [&](BufferId buffer) { return buffers.rows[buffer].life.start; });
  // Those of one stack that are alive together stay apart.
  std::map<Index, std::vector<Time>> free_from;
  for (const BufferId id : freed) {
    const model::Buffer& buffer = buffers.rows[id];
    std::vector<Time>& slots = free_from[buffer.stack];
    auto slot = std::ranges::find_if(slots, [&](Time free) { return free <= buffer.life.start; });
    if (slot == slots.end()) slot = slots.emplace(slot);
    *slot = buffer.life.end;
    kept_[id].family = made_up_key(buffer.stack, slot - slots.begin());
  }
}

Aliases::Pair* Aliases::pair_at(const Touch& touch) {
  // A copy may begin before the range; a kernel's pointer counts only inside it.
  const auto next = pairs_.upper_bound({touch.buffer, touch.start + std::max<std::uint64_t>(touch.use->bytes, 1) - 1});
  if (next == pairs_.begin()) return nullptr;
  auto& [place, pair] = *std::prev(next);
  return place.first == touch.buffer && touch.start < pair.end ? &pair : nullptr;
}

bool Aliases::overwrites_whole(const Touch& touch) const {
  const model::Use& use = *touch.use;
  if (use.buffer == kNone || !use.exact || use.access != Access::Writes) return false;
  const model::Buffer& buffer = graph_.process.buffers.rows[use.buffer];
  const bool rounded = is_python(program_.steps[touch.step].caller.dialect);
  return use.address == buffer.address && use.bytes + (rounded ? kPoolRounding - 1 : 0) >= buffer.bytes;
}

void Aliases::judge(StepId copy, Refill refill, StepId reader) {
  auto& known = refills.try_emplace(copy, Refill::Whole, kNone).first->second;
  if (refill > known.first) known = {refill, reader};
}

void Aliases::take_turn(const Touch& touch, bool awaits_fill) {
  // A framework hands out another block each time, and one pair takes the place of all those.
  const Touch::Key family = touch.use->first ? made_up_key(program_.steps[touch.step].site, touch.use->bytes)
                                             : made_up_key(touch.buffer, touch.start);
  bool& turn = turns_[family];
  turn = !turn;
  // What came before a stretch's first copy had the other one, so that is the buffer as recorded.
  const Touch::Key key = turn || touch.use->first ? made_up_key(family, turn) : touch.buffer;
  pairs_[{touch.buffer, touch.start}] = {touch.start, touch.start + touch.use->bytes, key, touch.step, awaits_fill};
  holders_[key] = touch.buffer;
}

void Aliases::rename(const GpuWork& work, std::span<Touch> touches) {
  std::vector<Pair*> filled;
  for (Touch& touch : touches) {
    if (const auto kept = kept_.find(touch.use->buffer); kept != kept_.end()) {
      // As the snippet says, each stream gets one.
      if (kept->second.key == 0) kept->second.key = made_up_key(kept->second.family, graph_.ops.stream[work.op].row());
      touch.memory = touch.buffer = kept->second.key;
      touch.start -= graph_.process.buffers.rows[touch.use->buffer].address;
    }
    const bool doubled = touch.on_host ? work.host.doubled : work.device.doubled;
    const bool downloads = doubled && work.kind == model::OpKind::D2H;
    if (doubled && !downloads) take_turn(touch, false);
    if (doubled && !touch.on_host)
      judge(touch.step, downloads || overwrites_whole(touch) ? Refill::Whole : Refill::Doubtful, kNone);
    const Touch recorded = touch;
    Pair* pair = pair_at(touch);
    const bool filled_by_upload = pair != nullptr && program_.work_of(pair->copy)->kind != model::OpKind::D2H;
    if (pair != nullptr) {
      // A graph that does not hold the copy goes on using the address that it was made with.
      const Step& step = program_.steps[touch.step];
      const bool frozen = step.in_launched_graph() && step.site != program_.steps[pair->copy].site;
      if (frozen || holders_[pair->key] != touch.buffer || (pair->awaits_fill && touch.use->access == Access::Reads))
        judge(pair->copy, Refill::Stale, touch.step);
      if (pair->awaits_fill && !overwrites_whole(touch)) judge(pair->copy, Refill::Doubtful, touch.step);
      filled.push_back(pair);
      touch.paired = true;
      if (pair->key != touch.buffer) {
        touch.memory = touch.buffer = pair->key;
        touch.start -= std::min(touch.start, pair->start);
      }
    }
    if (downloads && !filled_by_upload) {
      filled.clear();
      take_turn(recorded, true);
    }
  }
  for (Pair* pair : filled) pair->awaits_fill = false;
}

}  // namespace whywait::analysis
