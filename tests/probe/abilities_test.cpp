#include "probe/abilities.hpp"

#include <gtest/gtest.h>

#include "tests/probe/simulated_gpu.hpp"

namespace whywait::probe {
namespace {

TEST(ProbeAbilities, FindsTheLinkRates) {
  SimulatedGpu gpu;
  const Abilities found = measure_abilities(gpu);
  EXPECT_NEAR(found.pinned_h2d, 40e9, 0.4e9);
  EXPECT_NEAR(found.pinned_d2h, 50e9, 0.5e9);
  EXPECT_NEAR(found.pageable_h2d, 5e9, 0.05e9);
  EXPECT_NEAR(found.pageable_d2h, 12e9, 0.12e9);
  EXPECT_NEAR(found.two_way_h2d, 32e9, 0.4e9);
  EXPECT_NEAR(found.two_way_d2h, 40e9, 0.4e9);
  EXPECT_TRUE(found.directions_overlap);
}

TEST(ProbeAbilities, ACopyIsWorthOverlappingOnceItsBytesOutlastItsLatency) {
  SimulatedGpu gpu;
  const Abilities found = measure_abilities(gpu);
  EXPECT_NEAR(found.copy_latency_ns, 7'000, 5);
  EXPECT_EQ(found.worth_overlapping_bytes, 512 << 10);  // 7 us at 40 GB/s is 280 kB.
  gpu.pinned_up = 5;
  EXPECT_EQ(measure_abilities(gpu).worth_overlapping_bytes, 64 << 10);
}

TEST(ProbeAbilities, OneEngineMakesTheDirectionsTakeTurns) {
  SimulatedGpu gpu;
  gpu.copy_engines = 1;
  const Abilities found = measure_abilities(gpu);
  EXPECT_FALSE(found.directions_overlap);
  EXPECT_TRUE(found.copies_in_issue_order);
  EXPECT_NEAR(found.two_way_h2d, 1e9 / (1 / 40.0 + 1 / 50.0), 0.2e9);
}

TEST(ProbeAbilities, DirectionsOverlapEvenOnALinkThatGainsNothingByIt) {
  SimulatedGpu gpu;
  gpu.two_way_share = 0.5;
  const Abilities found = measure_abilities(gpu);
  EXPECT_TRUE(found.directions_overlap);
  EXPECT_NEAR(found.two_way_h2d, 20e9, 0.2e9);
}

TEST(ProbeAbilities, AnswersFollowTheNumberOfQueues) {
  for (const int queues : {1, 2, 8, 31, 32}) {
    SimulatedGpu gpu;
    gpu.queues = queues;
    const Abilities found = measure_abilities(gpu);
    EXPECT_EQ(found.independent_streams, queues);
    EXPECT_EQ(found.copies_in_issue_order, queues == 1) << queues;
  }
}

TEST(ProbeAbilities, TellsWhetherPriorityHelps) {
  SimulatedGpu gpu;
  EXPECT_TRUE(measure_abilities(gpu).priority_helps);
  gpu.honours_priority = false;
  EXPECT_FALSE(measure_abilities(gpu).priority_helps);
}

TEST(ProbeAbilities, OccasionalLongPausesChangeNoAnswer) {
  SimulatedGpu gpu;
  gpu.disturb_every = 3;
  const Abilities found = measure_abilities(gpu);
  EXPECT_NEAR(found.pinned_h2d, 40e9, 0.4e9);
  EXPECT_NEAR(found.copy_latency_ns, 7'000, 5);
  EXPECT_EQ(found.independent_streams, 8);
  EXPECT_TRUE(found.directions_overlap);
  EXPECT_FALSE(found.copies_in_issue_order);
  EXPECT_TRUE(found.priority_helps);
}

}  // namespace
}  // namespace whywait::probe
