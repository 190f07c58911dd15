// Simulated programs that join very many streams. Their edges must grow no faster than they do, and lose no ordering.
#include <gmock/gmock.h>

#include "analyzer/analysis/graph/dependencies.hpp"
#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

constexpr std::size_t kJoinedStreams = 600;

struct Linked {
  explicit Linked(SimulatedGpu& gpu) : process(gpu.finish()), order(process), dependencies(process, order) {}

  /// How many operations the last one follows, directly or not.
  std::size_t ancestors_of_last() const {
    Table<OpId, bool> reached(process.ops.size());
    reached.back() = true;
    for (const OpId op : process.ops.ids().reversed()) {
      if (!reached[op]) continue;
      for (const analysis::Edge& edge : dependencies.before(op)) reached[edge.from] = true;
    }
    return std::count(reached.begin(), reached.end(), true) - 1;
  }

  model::Process process;
  analysis::Order order;
  analysis::Dependencies dependencies;
};

TEST(WideFrontiers, AJoinKeepsEveryStreamThatStillRuns) {
  SimulatedGpu gpu;
  const StreamId main = gpu.stream();
  for (std::size_t at = 0; at < kJoinedStreams; ++at) {
    const StreamId side = gpu.stream();
    gpu.kernel(1, side, "task", 100 * kMs);
    gpu.wait(2, main, gpu.record(2, side));
  }
  gpu.kernel(3, main, "gather", kMs);
  EXPECT_EQ(Linked(gpu).ancestors_of_last(), kJoinedStreams);
}

TEST(WideFrontiers, AStreamThatOnlyForksAndJoinsForgetsWhatIsImplied) {
  for (const int hops : {1, 3}) {
    SimulatedGpu gpu;
    const StreamId main = gpu.stream();
    for (std::size_t at = 0; at < kJoinedStreams; ++at) {
      CallId event = gpu.record(1, main);
      for (int hop = 0; hop < hops; ++hop) {
        const StreamId side = gpu.stream();
        gpu.wait(2, side, event);
        gpu.kernel(3, side, "task", 100 * kMs);
        event = gpu.record(4, side);
      }
      gpu.wait(5, main, event);
    }
    gpu.kernel(6, main, "gather", kMs);
    const Linked linked(gpu);
    EXPECT_EQ(linked.ancestors_of_last(), kJoinedStreams * hops);
    EXPECT_LT(linked.dependencies.edges.size(), 40 * kJoinedStreams);
  }
}

TEST(WideFrontiers, ASyncIsLinkedToTheLastOfThoseThatAreOver) {
  SimulatedGpu gpu;
  const StreamId main = gpu.stream();
  for (std::size_t at = 0; at < kJoinedStreams; ++at) {
    const StreamId side = gpu.stream();
    gpu.kernel(1, side, "task", kMs);
    gpu.wait(2, main, gpu.record(2, side));
    gpu.sync(3, main);
  }
  const Linked linked(gpu);
  EXPECT_LT(linked.dependencies.edges.size(), 40 * kJoinedStreams);
  EXPECT_THAT(linked.dependencies.covered_by(linked.process.calls.end_id() - 1),
              ::testing::Contains(::testing::Field(&analysis::Edge::from, linked.process.ops.end_id() - 1)));
}

}  // namespace
}  // namespace whywait::testing
