#include "analyzer/analysis/graph/tracer_cost.hpp"

#include <algorithm>

namespace whywait::analysis {

using model::ApiKind;

double tracer_cost_of(const Graph& graph, CallId call) {
  const model::TracerCost& cost = graph.hardware.tracer_cost();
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

double tracer_cost_of(const Graph& graph, OpId op) {
  const model::TracerCost& cost = graph.hardware.tracer_cost();
  if ((graph.ops.flags[op] & model::kFromGraph) != 0) return static_cast<double>(cost.device_graph_node_ns);
  if (graph.ops.kind[op] == model::OpKind::D2H && cost.device_download_ns)
    return static_cast<double>(*cost.device_download_ns);
  return static_cast<double>(is_kernel(graph.ops.kind[op]) ? cost.device_kernel_ns : cost.device_copy_ns);
}

double instrumentation_of(const Graph& graph, OpId op) {
  const model::Device& device = graph.process.devices[graph.process.device_of(op)];
  const int sms = graph.process.streams[graph.ops.stream[op]].sm_count.value_or(device.sm_count.value_or(0));
  if (!is_kernel(graph.ops.kind[op]) || graph.ops.launch[op] == kNone || sms <= 0) return 0;
  // From Blackwell on, Nsight Systems has the hardware take the times.
  if (graph.process.identity.source == model::Source::Nsys && device.compute_major.value_or(0) >= 10) return 0;
  const model::Launch& launch = graph.process.launches[graph.ops.launch[op]];
  const double blocks = launch.blocks(), warps = blocks * warps_per_block(launch);
  const double spare = static_cast<double>(graph.ops.duration(op)) - blocks * DeviceModel::kBlockDispatch;
  return std::clamp(spare, 0.0, DeviceModel::kTracerPerWarp * warps / sms);
}

Time fetched_until(const Graph& graph, CallId launch) {
  constexpr Time kPerNode = 400;  // 250 ns on an H200.
  const auto nodes = graph.order.ops_of(launch);
  return std::max(graph.calls.end[launch], graph.ops.start[nodes.front()]) + kPerNode * std::ssize(nodes);
}

double profiler_cost_within(const Graph& graph, ThreadId thread, Interval when, Outlook outlook) {
  const auto count = [&](const model::ProfilerEvents& events) {
    if (events.starts.empty()) return 0.0;
    const std::vector<Time>& starts = events.starts[thread];
    return static_cast<double>(std::ranges::upper_bound(starts, when.end) -
                               std::ranges::upper_bound(starts, when.start));
  };
  const model::Profiler& profiler = graph.process.profiler;
  Time stepping = 0;
  auto step = std::ranges::upper_bound(profiler.steps, when.start, {}, &Interval::end);
  for (; thread == profiler.stepping_thread && step != profiler.steps.end() && step->start < when.end; ++step)
    stepping += std::min(step->end, when.end) - std::max(step->start, when.start);
  return static_cast<double>(stepping) + count(profiler.operators) * graph.hardware.operator_cost().at(outlook) +
         count(profiler.python_calls) * graph.hardware.python_call_cost().at(outlook);
}

}  // namespace whywait::analysis
