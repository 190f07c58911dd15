#include "analyzer/analysis/replay/untrace.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr model::TracerCost kUsualCost{.launch_ns = 1600,
                                       .copy_ns = 1500,
                                       .event_ns = 600,
                                       .sync_ns = 700,
                                       .graph_launch_node_ns = 1200,
                                       .device_kernel_ns = 250,
                                       .device_copy_ns = 650,
                                       .device_graph_node_ns = 150};

/// Takes up to `most` of `value` towards `owed`.
template <typename Value>
void collect(double& owed, Value& value, double most) {
  const double taken = std::clamp(owed, 0.0, most * value);
  value -= static_cast<Value>(taken);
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

}  // namespace

model::TracerCost tracer_cost(const model::Process& process) { return process.tracer_cost.value_or(kUsualCost); }

void take_out_tracer(const Graph& graph, Scene& scene) {
  const model::TracerCost cost = tracer_cost(graph.process);
  // A costlier tracer leaves less for a fix to gain.
  const double scale =
      graph.process.tracer_cost ? scene.assumptions.pick(1, 1.2, 0.8) : scene.assumptions.pick(1, 1.4, 0.6);

  std::vector<double> kept(scene.calls.size(), 1);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    SceneCall& call = scene.calls[row];
    const double before = call.cost;
    if (graph.host.cause[call.call] == Cause::Tracer) call.cost = std::min(call.cost, scene.lags.call);
    // Part of the cost falls outside the call's recorded times, in the gaps around it.
    double owed = scale * host_cost(graph, cost, call.call);
    collect(owed, call.cost, graph.process.api_kind(call.call) == ApiKind::GraphLaunch ? 0.95 : 0.4);
    collect(owed, call.gap, 0.9);
    collect(owed, call.cost, 0.5);
    const auto nodes = graph.order.ops_of(call.call);
    const auto elsewhere = [&](OpId op) { return graph.ops.stream[op] != graph.ops.stream[nodes.front()]; };
    if (std::any_of(nodes.begin(), nodes.end(), elsewhere)) {
      call.cost = std::max(call.cost, std::min(before, kBranchingNodeCost * static_cast<double>(nodes.size())));
    }
    if (before > 0) kept[row] = call.cost / before;
  }

  std::vector<double> owed(scene.ops.size());
  for (Index row = 0; row < scene.ops.size(); ++row) {
    SceneOp& op = scene.ops[row];
    if (op.call != kNone) op.issue_offset *= kept[op.call];
    if (graph.waits[op.op].rest == Cause::Tracer) op.anchored = 0;
    owed[row] = scale * device_cost(graph, cost, op.op);
    collect(owed[row], op.work, 0.4);
    double owed_when_held = owed[row];
    collect(owed_when_held, op.hold_lag, 0.9);
  }
  for (Tie& tie : scene.ties) {
    double due = joins_ops(tie.kind) ? owed[tie.to] : 0;
    collect(due, tie.lag, 0.9);
  }
}

}  // namespace whywait::analysis
