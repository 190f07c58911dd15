#include "analyzer/analysis/replay/untrace.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

using model::ApiKind;

/// Takes up to `most` of `value` towards `owed`.
void collect(double& owed, double& value, double most) {
  const double taken = std::clamp(owed, 0.0, most * value);
  value -= taken;
  owed -= taken;
}

double host_cost(const Graph& graph, const model::TracerCost& cost, CallId call) {
  const ApiKind kind = graph.process.api_kind(call);
  const auto issued = static_cast<Time>(graph.order.ops_of(call).size());
  if (kind == ApiKind::Mpi) return 0;
  if (kind == ApiKind::GraphLaunch) return static_cast<double>(cost.launch_ns + issued * cost.graph_launch_node_ns);
  if (is_sync(kind) || is_query(kind)) return static_cast<double>(cost.sync_ns);
  if (issued == 0) return static_cast<double>(cost.event_ns);
  if (graph.ops.kind[graph.order.op_of(call)] == model::OpKind::D2H && cost.download_ns)
    return static_cast<double>(*cost.download_ns);
  return static_cast<double>(kind == ApiKind::Launch ? cost.launch_ns : cost.copy_ns);
}

double device_cost(const Graph& graph, const model::TracerCost& cost, OpId op) {
  if ((graph.ops.flags[op] & model::kFromGraph) != 0) return static_cast<double>(cost.device_graph_node_ns);
  if (graph.ops.kind[op] == model::OpKind::D2H && cost.device_download_ns)
    return static_cast<double>(*cost.device_download_ns);
  return static_cast<double>(is_kernel(graph.ops.kind[op]) ? cost.device_kernel_ns : cost.device_copy_ns);
}

/// `host_work` is the step before the call, and `last` the call's last step, which holds its cost.
void untrace_call(const Graph& graph, Program& program, StepId host_work, StepId last, double scale) {
  Step& step = program.steps[last];
  const double before = step.cost;
  if (graph.host.cause[step.call] == Cause::Tracer) step.cost = std::min(step.cost, program.lags.call);
  // Part of the cost falls outside the call's recorded times, in the host work around it.
  double owed = scale * host_cost(graph, graph.hardware.tracer_cost(), step.call);
  collect(owed, step.cost, graph.process.api_kind(step.call) == ApiKind::GraphLaunch ? 0.95 : 0.4);
  collect(owed, program.steps[host_work].cost, 0.9);
  collect(owed, step.cost, 0.5);
  // Untraced, a graph that is one chain launches in constant time, but one with branches does not.
  if (step.graph == InGraph::Branching) {
    const double nodes = last - host_work;
    step.cost = std::max(step.cost, std::min(before, DeviceModel::kGraphLaunchPerBranchingNode.expected * nodes));
  }
  for (const StepId id : IdRange<StepId>{host_work + 1, last + 1}) {
    const WorkId work = program.steps[id].work;
    if (work != kNone && before > 0) program.works[work].issue_offset *= step.cost / before;
  }
}

}  // namespace

void take_out_tracer(const Graph& graph, Program& program) {
  const double scale = graph.hardware.tracer_scale().at(program.outlook);
  for (const StepId id : program.steps.ids()) {
    const Step& step = program.steps[id];
    if (step.call == kNone || (step.kind != StepKind::HostWork && step.kind != StepKind::Glue)) continue;
    untrace_call(graph, program, id, id + std::max<Index>(1, graph.order.ops_of(step.call).size()), scale);
  }
  for (GpuWork& work : program.works) {
    if (work.op == kNone) continue;
    if (graph.waits[work.op].rest == Cause::Tracer) work.anchored = 0;
    double owed = scale * device_cost(graph, graph.hardware.tracer_cost(), work.op);
    collect(owed, work.duration, 0.4);
    work.tracer_lag = static_cast<float>(owed);
    collect(owed, work.hold_lag, 0.9);
  }
}

}  // namespace whywait::analysis
