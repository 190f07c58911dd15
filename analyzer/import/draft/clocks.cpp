// The GPU's clock is only interpolated to the host's, and may be off by some microseconds. A kernel starts on an idle
// GPU about as long after its launch as a sync returns after its work, so half of the difference is the clocks'.
#include <cstdlib>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

// On H100 and H200, a kernel starts 2 to 3 us after its call and a sync returns 3 to 7 us after its work.
constexpr Time kSlowerWakeUp = 1'500, kUsualWakeUp = 5'000;
constexpr Time kLongestRoundTrip = 20'000;  // With more, one of the two is slow for a reason of its own.
constexpr Time kLeastOffset = 2'500;
constexpr std::size_t kFewestDelays = 5;

struct Delays {
  std::vector<Time> launches, wake_ups;
};

Delays measure_delays(const model::Process& process) {
  const model::Operations& ops = process.ops;
  const model::Calls& calls = process.calls;
  Table<CallId, OpId> last_op(calls.size(), kNone);  // For an event's record, the last of its stream before it.
  for (const OpId op : ops.ids()) {
    if (ops.call[op] != kNone) last_op[ops.call[op]] = op;
  }
  Delays delays;
  Table<StreamId, OpId> tails(process.streams.size(), kNone);
  OpId latest = kNone;
  for (const CallId call : calls.ids()) {
    const ApiKind kind = process.api_kind(call);
    const OpId tail = calls.stream[call] == kNone ? kNone : tails[calls.stream[call]];
    if (const OpId op = last_op[call]; op != kNone) {
      if (kind == ApiKind::Launch && (latest == kNone || ops.end[latest] <= calls.end[call]))
        delays.launches.push_back(ops.start[op] - calls.end[call]);
      tails[ops.stream[op]] = op;
      if (latest == kNone || ops.end[op] > ops.end[latest]) latest = op;
    }
    if (kind == ApiKind::EventRecord) last_op[call] = tail;
    const OpId awaited = kind == ApiKind::DeviceSync                                 ? latest
                         : kind == ApiKind::StreamSync                               ? tail
                         : kind == ApiKind::EventSync && calls.record[call] != kNone ? last_op[calls.record[call]]
                                                                                     : kNone;
    if (awaited != kNone && ops.end[awaited] > calls.start[call])
      delays.wake_ups.push_back(calls.end[call] - ops.end[awaited]);
  }
  return delays;
}

/// How late the GPU's clock is.
Time estimate_offset(Delays delays) {
  if (delays.wake_ups.size() < kFewestDelays) return 0;
  const Time wake_up = middle_of(std::move(delays.wake_ups));
  // By itself a late return says nothing, but no sync returns before its work has ended.
  if (delays.launches.size() < kFewestDelays)
    return wake_up < kLeastOffset && wake_up > -kLongestRoundTrip ? kUsualWakeUp - wake_up : 0;
  const Time launch = middle_of(std::move(delays.launches));
  return std::abs(launch + wake_up) > kLongestRoundTrip ? 0 : (launch + kSlowerWakeUp - wake_up) / 2;
}

}  // namespace

void align_clocks(model::Process& process) {
  const Time offset = estimate_offset(measure_delays(process));
  if (std::abs(offset) < kLeastOffset) return;
  for (Time& start : process.ops.start) start -= offset;
  for (Time& end : process.ops.end) end -= offset;
}

void count_early_starts(Draft& draft) {
  const model::Operations& ops = draft.process.ops;
  for (const OpId op : ops.ids()) {
    if (ops.call[op] != kNone && ops.start[op] < draft.process.calls.start[ops.call[op]])
      draft.flaws.count(Flaw::BeforeLaunch);
  }
}

}  // namespace whywait::import
