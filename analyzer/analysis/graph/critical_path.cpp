#include "analyzer/analysis/graph/critical_path.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/analysis/graph/tracer_cost.hpp"

namespace whywait::analysis {
namespace {

constexpr Index kOpsSearched = 256, kOpsNearby = 8, kCallsSearched = 64;
constexpr Time kLongLaunch = 200'000;  // No launch takes this long by itself.
constexpr Time kHandOver = 150'000;    // Within which one thread wakes another.

/// Of the operations that start before `moment`, the one that ends last.
OpId last_to_end(const Graph& graph, Time moment, Index searched = kOpsSearched) {
  const auto& start = graph.ops.start;
  const OpId after(std::lower_bound(start.begin(), start.end(), moment) - start.begin());
  OpId last = kNone;
  for (const OpId op : IdRange<OpId>{after.back(searched), after}) {
    if (last == kNone || graph.ops.end[op] >= graph.ops.end[last]) last = op;
  }
  return last;
}

/// A thread that goes on just after another one's long wait for the GPU has ended was waiting for that thread.
OpId awaited_by_another_thread(const Graph& graph, const Leg& leg) {
  if (leg.call == kNone || leg.when.length() < 2 * kHandOver) return kNone;
  const auto& calls = graph.calls;
  for (const CallId call : IdRange<CallId>{leg.call.back(kCallsSearched), leg.call}.reversed()) {
    if (calls.thread[call] != calls.thread[leg.call] && graph.stood_still(call) && calls.end[call] <= leg.when.end &&
        calls.end[call] >= leg.when.end - kHandOver && calls.duration(call) >= kHandOver)
      return graph.host.blocker[call];
  }
  return kNone;
}

/// Whether the leg's own cause does not explain its time, so that work which is seen to run meanwhile does.
bool yields_to_gpu(const Graph& graph, const Leg& leg) {
  if (leg.cause == Cause::Unknown) return true;
  if (leg.kind != Leg::Kind::InCall) return false;
  // No sync is linked to an operation whose launch is not in the trace.
  if (leg.cause == Cause::HostSync) {
    const OpId last = last_to_end(graph, leg.when.end, kOpsNearby);
    return last != kNone && graph.ops.call[last] == kNone;
  }
  if (leg.blocker != kNone) return false;
  if (leg.cause == Cause::QueueFull || leg.cause == Cause::DriverLock) return true;
  const Time length = graph.calls.duration(leg.call);
  // A graph's launch is slow only when traced.
  return graph.process.api_kind(leg.call) == model::ApiKind::GraphLaunch
             ? length > kLongLaunch || 2 * tracer_cost_of(graph, leg.call) > static_cast<double>(length)
             : leg.cause == Cause::LaunchOverhead && length > kLongLaunch;
}

/// The work that took the leg's time, or the first part of it.
OpId waited_for(const Graph& graph, const Leg& leg) {
  const bool for_hardware = leg.kind == Leg::Kind::Waiting && leg.blocker != kNone &&
                            (leg.cause == Cause::CopyEngine || leg.cause == Cause::SmCapacity);
  const OpId op = yields_to_gpu(graph, leg)                       ? last_to_end(graph, leg.when.end)
                  : leg.kind == Leg::Kind::OnHost                 ? awaited_by_another_thread(graph, leg)
                  : for_hardware || leg.kind == Leg::Kind::InCall ? leg.blocker
                                                                  : kNone;
  return op != kNone && graph.ops.start[op] < leg.when.end && graph.ops.end[op] > leg.when.start &&
                 graph.ops.duration(op) > 0
             ? op
             : kNone;
}

}  // namespace

void follow_critical_path(const Graph& graph, Interval span, const std::function<void(const Leg&)>& visit) {
  OpId next = kNone;
  const std::function<bool(const Leg&)> follow = [&](const Leg& leg) {
    next = waited_for(graph, leg);
    span.end = next == kNone ? leg.when.start : std::min(graph.ops.end[next], leg.when.end);
    if (span.end < leg.when.end && next == kNone) {
      visit(leg);
    } else if (span.end < leg.when.end) {
      Leg rest = leg;
      rest.when.start = span.end;
      visit(rest);
    }
    return next == kNone;
  };

  // It ends with an operation, or with the thread that made the last call.
  const OpId last = last_to_end(graph, span.end);
  const CallId after = first_call_from(graph.process, span.end);
  if (last != kNone && graph.ops.end[last] >= span.end) {
    next = last;
  } else {
    const Time returned = after == CallId(0) ? span.start : graph.calls.end[after - 1];
    const bool host_is_last = last == kNone || returned >= graph.ops.end[last];
    const Time quiet = std::clamp(host_is_last ? returned : graph.ops.end[last], span.start, span.end);
    if (quiet < span.end)
      follow({Leg::Kind::OnHost,
              {quiet, span.end},
              Cause::HostWork,
              kNone,
              kNone,
              after < graph.calls.end_id() ? after : kNone});
    if (!host_is_last) next = last;
    if (host_is_last && span.length() > 0) follow_thread_back(graph, after - 1, span, follow);
  }
  while (next != kNone && span.length() > 0) follow_back(graph, std::exchange(next, kNone), span, follow);
}

}  // namespace whywait::analysis
