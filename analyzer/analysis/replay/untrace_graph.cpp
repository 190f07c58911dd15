#include "analyzer/analysis/replay/untrace_graph.hpp"

#include <algorithm>

#include "analyzer/analysis/graph/tracer_cost.hpp"

namespace whywait::analysis {
namespace {

constexpr double kCostliestGraphLaunch = 3;  // Times what the probe measured, with warm caches and one kernel.
// From a node's end to the next one's start, at most, once both are submitted: two kernels, or a change of engine.
constexpr double kBetweenKernels = 1'200, kBetweenEngines = 8'000;
// An H200 starts the first node this long after it is submitted, and the others no faster than this.
constexpr double kFirstNode = 2'000, kNodeDispatch = 180;

/// The delay since `after` ended was spent waiting to be submitted and fetched, but for the GPU's own part.
void submit_in_time(const Graph& graph, GpuWork& work, OpId after) {
  const Index node = graph.ops.graph_node[work.op];
  if (node != kNone && graph.process.graph_nodes[node].follows_host_node) return;
  const double own = is_kernel(work.kind) && is_kernel(graph.ops.kind[after]) ? kBetweenKernels : kBetweenEngines;
  work.bound_at = std::min(graph.ops.end[after], work.recorded.start);
  work.explained = std::max(work.staging, static_cast<double>(work.recorded.start - work.bound_at) - own);
  work.anchored = work.issue_lag = 0;
  work.behind_lag = 0;
}

/// Frees the nodes of their wait for the call, and returns them by their distance from the graph's first nodes.
/// Traced, the branches start one after another as they are submitted. Untraced, they advance side by side.
std::vector<GpuWork*> release_nodes(const Graph& graph, Program& program, IdRange<StepId> nodes) {
  std::vector<Index> depth(nodes.last - nodes.first);
  const Time fetched = fetched_until(graph, program.steps[nodes.first].call);
  std::vector<GpuWork*> works;
  for (const StepId id : nodes) {
    GpuWork& work = *works.emplace_back(&program.works[program.steps[id].work]);
    Index& own = depth[id - nodes.first];
    OpId latest = kNone;
    for (const Edge& edge : graph.dependencies.before(work.op)) {
      if (edge.kind != EdgeKind::Graph) continue;
      own = std::max(own, depth[program.step_of(edge.from) - nodes.first] + 1);
      if (latest == kNone || graph.ops.end[edge.from] > graph.ops.end[latest]) latest = edge.from;
    }
    const Wait& wait = graph.waits[work.op];
    if (latest != kNone && work.recorded.start <= fetched && wait.released <= wait.at_head)
      submit_in_time(graph, work, latest);
  }
  std::ranges::stable_sort(works, {}, [&](const GpuWork* work) { return depth[work->step - nodes.first]; });
  return works;
}

}  // namespace

void untrace_graph_launch(const Graph& graph, Program& program, IdRange<StepId> nodes, double owed) {
  const std::vector<GpuWork*> works = release_nodes(graph, program, nodes);
  double usual = DeviceModel::kAsynchronousCall;
  for (const GpuWork* work : works) usual += DeviceModel::node_launch(work->kind, program.outlook);
  // Tracing makes the call up to a hundred times as long, so what subtracting its cost leaves is mostly that cost's
  // error. Only what is well beyond it is added to a usual launch, but for a graph's first, which uploads it.
  Step& last = program.steps[nodes.last - 1];
  double& cost = last.cost;
  const bool uploads = std::ranges::binary_search(graph.dependencies.first_launches, last.call);
  const double upload = std::max(0.0, cost - usual - (uploads ? 1 : kCostliestGraphLaunch) * owed);
  cost = std::min(cost, usual + upload);

  const Time first = program.work_of(nodes.first)->recorded.start;
  double submitted = upload + DeviceModel::kAsynchronousCall, dispatched = 0;
  for (GpuWork* work : works) {
    submitted += DeviceModel::node_launch(work->kind, program.outlook);
    work->issue_offset = std::min(work->issue_offset, submitted);
    const double soonest = upload + DeviceModel::kAsynchronousCall + kFirstNode +
                           std::min(dispatched, static_cast<double>(work->recorded.start - first));
    work->issue_lag = std::max(work->issue_lag, soonest - work->issue_offset);
    dispatched += kNodeDispatch;
  }
}

}  // namespace whywait::analysis
