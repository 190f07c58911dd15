#include "analyzer/analysis/fixes/needed_waits.hpp"

#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"

namespace whywait::analysis {
namespace {

constexpr int kEpilogueOps = 4;  // Such as scaling a reduced gradient, and copying it out of its bucket.
constexpr double kShortestWork = 50'000;

}  // namespace

std::vector<Meanwhile> until_next_sync(const Graph& graph, const Scene& scene) {
  const std::vector<Index> next = next_calls(scene);
  std::vector<Meanwhile> meanwhile(scene.calls.size(), Meanwhile::NeverSyncs);
  for (auto row = static_cast<Index>(scene.calls.size()); row-- > 0;) {
    if (next[row] == kNone) continue;
    const SceneCall& after = scene.calls[next[row]];
    const model::ApiKind kind = graph.process.api_kind(after.call);
    const bool syncs = is_sync(kind) || graph.host.blocks[after.call] == Blocks::OnCovered;
    const bool works = after.gap > std::max(kShortestWork, framework_gap(graph, after.call));
    meanwhile[row] = kind == model::ApiKind::Mpi ? Meanwhile::CallsMpi
                                                 : std::max(works ? Meanwhile::Works : Meanwhile::OnlyIssues,
                                                            syncs ? Meanwhile::OnlyIssues : meanwhile[next[row]]);
  }
  return meanwhile;
}

bool ends_a_collective(const Graph& graph, OpId op) {
  for (int step = 0; step <= kEpilogueOps && op != kNone; ++step, op = graph.order.previous_in_stream[op]) {
    if (graph.ops.kind[op] == model::OpKind::Collective) return true;
  }
  return false;
}

}  // namespace whywait::analysis
