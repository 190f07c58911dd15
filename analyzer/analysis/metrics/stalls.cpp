#include "analyzer/analysis/metrics/stalls.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

class StallCharger {
 public:
  StallCharger(const Graph& graph, const std::function<void(Cause, const SeenWait&)>& charge)
      : graph_(graph), charge_(charge), visit_([this](const Leg& leg) { return visit(leg); }) {}
  StallCharger(const StallCharger&) = delete;
  StallCharger& operator=(const StallCharger&) = delete;

  void before(OpId kernel, Interval gap) {
    next_ = kernel;
    follow_back(graph_, kernel, gap, visit_);
  }

  /// A gap that no kernel ends: up to the end of `last`, the operation to end last, and then on the host.
  void trailing(OpId last, Interval gap) {
    next_ = kNone;
    const Time idle_from = last == kNone ? gap.start : std::clamp(graph_.ops.end[last], gap.start, gap.end);
    if (idle_from > gap.start) follow_back(graph_, last, {gap.start, idle_from}, visit_);
    if (idle_from == gap.end) return;
    const CallId after = first_call_from(graph_.process, gap.end);
    const Time returned = after == CallId(0) ? idle_from : std::clamp(graph_.calls.end[after - 1], idle_from, gap.end);
    if (returned < gap.end)
      charge_(Cause::HostWork, {{returned, gap.end}, kNone, kNone, after < graph_.calls.end_id() ? after : kNone});
    if (returned > idle_from) follow_thread_back(graph_, after - 1, {idle_from, returned}, visit_);
  }

 private:
  bool visit(const Leg& leg) {
    if (leg.linked != kNone) {
      const Wait& wait = graph_.waits[leg.linked];
      charge_(wait.not_ready, {leg.when, leg.linked, wait.dependency, graph_.binding_edge(leg.linked).via});
    } else if (leg.kind == Leg::Kind::Running) {
      // A kernel that runs during a stall is another device's, reached through an event.
      charge_(leg.cause == Cause::StreamOrder ? Cause::EventWait : leg.cause, {leg.when, next_, leg.op});
    } else {
      charge_(leg.cause, {leg.when, leg.op, leg.blocker, leg.call});
    }
    return true;
  }

  const Graph& graph_;
  const std::function<void(Cause, const SeenWait&)>& charge_;
  const std::function<bool(const Leg&)> visit_;
  OpId next_ = kNone;
};

}  // namespace

void charge_stalls(const Graph& graph, Index device, const IntervalSet& window,
                   const std::function<void(Cause, const SeenWait&)>& charge) {
  const auto& ops = graph.ops;
  StallCharger charger(graph, charge);
  Time computing_until = -model::kMaxTime;
  OpId last = kNone, op{0};
  for (const Interval& part : window.parts()) {
    for (; op < ops.end_id() && ops.start[op] < part.end; ++op) {
      if (graph.process.device_of(op) != device) continue;
      if (last == kNone || ops.end[op] >= ops.end[last]) last = op;
      if (ops.kind[op] != model::OpKind::Compute) continue;
      const Interval gap{std::max(computing_until, part.start), ops.start[op]};
      if (gap.length() > 0) charger.before(op, gap);
      computing_until = std::max(computing_until, ops.end[op]);
    }
    const Interval gap{std::max(computing_until, part.start), part.end};
    if (gap.length() > 0) charger.trailing(last, gap);
  }
}

}  // namespace whywait::analysis
