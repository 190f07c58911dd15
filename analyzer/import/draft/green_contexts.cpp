// The PyTorch profiler does not say which contexts are green ones. Their kernels show it, by following each other
// sooner than the GPU can switch between contexts.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

// A switch takes over 120 us on an H100.
constexpr Time kQuickerThanASwitch = 10'000, kSlowestSwitch = 500'000;
constexpr std::size_t kFewestQuick = 3, kHandOversPerQuick = 5;  // Pre-empted kernels make a few quick by chance.

struct HandOvers {
  OpId last = kNone;
  std::size_t close = 0, quick = 0;
  Index parent = kNone;
};

}  // namespace

void find_green_contexts(model::Process& process) {
  const model::Operations& ops = process.ops;
  std::vector<HandOvers> devices(process.devices.size());
  for (const OpId op : ops.ids()) {
    if (is_transfer(ops.kind[op])) continue;
    const model::Stream& stream = process.streams[ops.stream[op]];
    HandOvers& seen = devices[stream.device];
    const OpId last = std::exchange(seen.last, op);
    if (last == kNone || process.streams[ops.stream[last]].context == stream.context) continue;
    const auto just_after = [&](Time moment) { return std::abs(ops.start[op] - moment) < kQuickerThanASwitch; };
    const bool at_once =
        ops.start[op] < ops.end[last] && ops.call[op] != kNone && just_after(process.calls.end[ops.call[op]]);
    seen.close += ops.start[op] < ops.end[last] + kSlowestSwitch;
    seen.quick += at_once || just_after(ops.start[last]) || just_after(ops.end[last]);
  }
  // The parent may have run nothing, and then is none of these.
  Index contexts = 0;
  for (const model::Stream& stream : process.streams) contexts = std::max(contexts, stream.context + 1);
  for (model::Stream& stream : process.streams) {
    HandOvers& seen = devices[stream.device];
    if (seen.quick < kFewestQuick || seen.quick * kHandOversPerQuick < seen.close) continue;
    if (seen.parent == kNone) seen.parent = contexts++;
    stream.parent = seen.parent;
  }
}

}  // namespace whywait::import
