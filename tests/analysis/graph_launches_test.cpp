// Recordings of bench/overhead/graphs.cu (20 launches of `wide`) and tests/gpu/nested.cu (seed 0), from an H200.
#include <gmock/gmock.h>

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/import/import.hpp"
#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

model::Process recorded_graph(const std::string& name) {
  return std::move(import::read_trace(WHYWAIT_SOURCE_DIR "/tests/recordings/graphs/" + name + ".sqlite").front());
}

TEST(GraphLaunches, AWideOneLosesTheTracersTimeAndNeedsNoMoreQueues) {
  constexpr double kUntracedLaunch = 58'800;  // Measured in the same run, where a traced one took 290 us.
  const analysis::Result result = analysis::analyze(recorded_graph("wide"), {{"round"}});
  EXPECT_NEAR(static_cast<double>(result.untraced_ns) / 20, kUntracedLaunch, 0.1 * kUntracedLaunch);
  EXPECT_LT(result.replay.error, 0.01);
  for (const analysis::Finding& finding : result.findings) EXPECT_NE(finding.kind, "more_connections");
}

TEST(GraphLaunches, InnerNodesFollowTheirOwnEdges) {
  const model::Process process = recorded_graph("nested");
  const analysis::Graph graph(process);
  EXPECT_EQ(graph.dependencies.graph_ops_without_edges, 0);
  std::vector<OpId> last_run(process.graph_nodes.size(), kNone);
  int rounds = 0;
  for (const OpId op : process.ops.ids()) {
    if (process.ops.graph_node[op] == kNone) continue;
    ASSERT_NE(process.ops.call[op], kNone);
    const OpId before = std::exchange(last_run[process.ops.graph_node[op]], op);
    if (before == kNone || process.ops.call[before] != process.ops.call[op]) continue;
    ++rounds;
    const auto since = [&](const analysis::Edge& edge) { return edge.from >= before; };
    EXPECT_TRUE(std::ranges::any_of(graph.dependencies.before(op), since)) << "a loop's round follows the one before";
  }
  EXPECT_GT(rounds, 0);
}

}  // namespace
}  // namespace whywait::testing
