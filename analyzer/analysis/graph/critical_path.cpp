#include "analyzer/analysis/graph/critical_path.hpp"

#include <algorithm>
#include <utility>

namespace whywait::analysis {
namespace {

constexpr Index kOpsSearched = 256;

/// Of the operations that start before `moment`, the one that ends last.
OpId last_to_end(const Graph& graph, Time moment) {
  const auto& start = graph.ops.start;
  const OpId after(std::lower_bound(start.begin(), start.end(), moment) - start.begin());
  OpId last = kNone;
  for (const OpId op : IdRange<OpId>{after.back(kOpsSearched), after}) {
    if (last == kNone || graph.ops.end[op] >= graph.ops.end[last]) last = op;
  }
  return last;
}

/// The work that took the leg's time, or the first part of it.
OpId waited_for(const Graph& graph, const Leg& leg) {
  const bool for_hardware = leg.kind == Leg::Kind::Waiting && leg.blocker != kNone &&
                            (leg.cause == Cause::CopyEngine || leg.cause == Cause::SmCapacity);
  // Nothing is unknown about a time in which the GPU is seen to work.
  const OpId op = leg.cause == Cause::Unknown                     ? last_to_end(graph, leg.when.end)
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
  const std::function<bool(const Leg&)> follow = [&](const Leg& whole) {
    Leg leg = whole;
    next = waited_for(graph, leg);
    if (next != kNone) leg.when.start = std::min(graph.ops.end[next], leg.when.end);
    if (leg.when.length() > 0) visit(leg);
    span.end = leg.when.start;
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
