#include "analyzer/analysis/replay/untrace.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/graph/tracer_cost.hpp"
#include "analyzer/analysis/replay/untrace_graph.hpp"

namespace whywait::analysis {
namespace {

/// Takes up to `most` of `value` towards `owed`.
void collect(double& owed, double& value, double most) {
  const double taken = std::clamp(owed, 0.0, most * value);
  value -= taken;
  owed -= taken;
}

void untrace_faults(const Program& program, double& time, double& faulting) {
  faulting = std::min(faulting, time);
  time -= faulting * (1 - DeviceModel::kUntracedFaults.at(program.outlook));
  faulting *= DeviceModel::kUntracedFaults.at(program.outlook);
}

/// What is left of host work that ends at `end`, without the profiler's events on these threads.
double unprofiled(const Graph& graph, const Program& program, double work, Time end,
                  std::initializer_list<ThreadId> threads) {
  double owed = 0;
  for (const ThreadId thread : threads)
    owed += profiler_cost_within(graph, thread, {end - std::llround(work), end}, program.outlook);
  collect(owed, work, 0.9);
  return work;
}

void untrace_python(const Graph& graph, const Program& program, Step& host_work) {
  const auto warm = [&](double work) {
    return work - DeviceModel::kColdTracer.at(program.outlook) * std::min(work, DeviceModel::kTimeToGoCold);
  };
  const Time end = graph.calls.start[host_work.call];
  host_work.cost = warm(unprofiled(graph, program, host_work.cost, end, {host_work.thread}));
  // Around a backward pass, one thread finishes its Python and then the other begins its own.
  const auto handoffs = graph.handoffs.of(host_work.call);
  if (handoffs.empty()) return;
  const ThreadId other = graph.calls.thread[handoffs.front().after];
  host_work.wake = warm(unprofiled(graph, program, host_work.wake, end, {host_work.thread, other}));
  if (host_work.wake > 0) host_work.cost = std::min(host_work.cost, host_work.wake);
}

/// `host_work` is the step before the call, and `last` the call's last step, which holds its cost.
void untrace_call(const Graph& graph, Program& program, StepId host_work, StepId last, double scale) {
  Step& step = program.steps[last];
  const double before = step.cost;
  if (graph.host.cause[step.call] == Cause::Tracer) step.cost = std::min(step.cost, program.lags.call);
  if (instantiates(graph.process, step.call) && step.awaits == Awaits::Nothing)
    step.cost *= DeviceModel::kUntracedInstantiation.at(program.outlook);
  if (is_python(step.caller.dialect)) untrace_python(graph, program, program.steps[host_work]);
  untrace_faults(program, program.steps[host_work].cost, program.steps[host_work].faulting);
  // Part of the cost falls outside the call's recorded times, in the host work around it.
  double owed = scale * tracer_cost_of(graph, step.call);
  if (step.in_launched_graph()) return untrace_graph_launch(graph, program, {host_work + 1, last + 1}, owed);
  collect(owed, step.cost, 0.4);
  collect(owed, program.steps[host_work].cost, 0.9);
  collect(owed, step.cost, 0.5);
  program.steps[host_work].faulting = std::min(program.steps[host_work].faulting, program.steps[host_work].cost);
  for (const StepId id : IdRange<StepId>{host_work + 1, last + 1}) {
    const WorkId work = program.steps[id].work;
    if (work != kNone && before > 0) program.works[work].issue_offset *= step.cost / before;
  }
}

}  // namespace

void take_out_tracer(const Graph& graph, Program& program) {
  const double scale = graph.hardware.tracer_scale().at(program.outlook);
  CallId last = kNone;
  for (const StepId id : program.steps.ids()) {
    const Step& step = program.steps[id];
    if (step.call == kNone || (step.kind != StepKind::HostWork && step.kind != StepKind::Glue)) continue;
    if (last == kNone || graph.calls.end[step.call] > graph.calls.end[last]) last = step.call;
    untrace_call(graph, program, id, id + std::max<Index>(1, graph.order.ops_of(step.call).size()), scale);
  }
  if (last != kNone)
    program.tail = unprofiled(graph, program, program.tail, program.stretch.issue.end, {graph.calls.thread[last]});
  for (GpuWork& work : program.works) {
    if (work.op == kNone) continue;
    if (graph.waits[work.op].rest == Cause::Tracer) work.anchored = 0;
    double in_code = scale * instrumentation_of(graph, work.op), owed = scale * tracer_cost_of(graph, work.op);
    collect(in_code, work.duration, 0.35);
    collect(owed, work.duration, 0.4);
    untrace_faults(program, work.duration, work.faulting);
    work.tracer_lag = static_cast<float>(owed);
    collect(owed, work.hold_lag, 0.9);
  }
}

}  // namespace whywait::analysis
