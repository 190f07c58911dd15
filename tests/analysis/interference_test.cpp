// Kernels beside communication and copies, in simulated programs.
#include <gmock/gmock.h>

#include "analyzer/analysis/device/geometry.hpp"
#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

/// Of six launches of one kernel, the first two run beside the neighbour, and take this long there.
analysis::Result with_neighbour(Time beside, bool is_copy = false) {
  SimulatedGpu gpu;
  const StreamId compute = gpu.stream(), other = gpu.stream();
  gpu.steps(8, [&](int) {
    if (is_copy)
      gpu.upload(1, other, static_cast<std::uint64_t>(SimulatedGpu::kPinnedRate * 2 * static_cast<double>(beside)));
    else
      gpu.kernel(1, other, "ncclDevKernel_AllGather", 2 * beside);
    gpu.kernel(2, compute, "warm", 2 * kUs, 1);
    gpu.kernel(3, compute, "multiply", 2 * kUs, 1);
    for (int launch = 0; launch < 6; ++launch) gpu.kernel(4, compute, "multiply", launch < 2 ? beside : kMs, 1);
    gpu.kernel(5, compute, "multiply", 2 * kUs, 1);
  });
  return on_steps(std::move(gpu));
}

const analysis::Finding* interference_in(const analysis::Result& result) {
  const auto found = std::ranges::find(result.findings, analysis::Cause::Interference, &analysis::Finding::cause);
  return found == result.findings.end() ? nullptr : &*found;
}

TEST(Interference, AWaveThatCommunicationForcesIsNamed) {
  const analysis::Result result = with_neighbour(2 * kMs);
  const analysis::Finding* finding = interference_in(result);
  ASSERT_NE(finding, nullptr);
  EXPECT_THAT(finding->diagnosis, ::testing::HasSubstr("1 of the 100 SMs, so it needs 2 waves in place of 1"));
  EXPECT_EQ(finding->sites.front().line, 4);
  EXPECT_TRUE(finding->upper_bound);
  EXPECT_NEAR(finding->gain_ns, 8 * 2 * kMs, kMs);
}

TEST(Interference, ACopyForcesNoWave) {
  const analysis::Result result = with_neighbour(1500 * kUs, true);
  const analysis::Finding* finding = interference_in(result);
  ASSERT_NE(finding, nullptr);
  EXPECT_THAT(finding->diagnosis, ::testing::HasSubstr("No extra wave explains that"));
  EXPECT_NEAR(finding->gain_ns, 8 * kMs, 500 * kUs);
}

TEST(Interference, AKernelThatIsNoSlowerThereIsNoFinding) {
  const analysis::Result result = with_neighbour(kMs + 5 * kUs);
  EXPECT_EQ(interference_in(result), nullptr);
}

/// The second half of a step could overlap a download as its first half does, but for a sync.
Time gain_of_more_overlap(Time beside) {
  SimulatedGpu gpu;
  const StreamId compute = gpu.stream(), copying = gpu.stream();
  const auto bytes = static_cast<std::uint64_t>(SimulatedGpu::kPinnedRate * 6 * kMs);
  gpu.steps(8, [&](int) {
    for (const bool overlaps : {true, false}) {
      gpu.download(1, copying, bytes);
      if (!overlaps) gpu.sync(2, copying);
      for (int launch = 0; launch < 8; ++launch)
        gpu.kernel(3, compute, "multiply", overlaps && launch < 6 * kMs / beside ? beside : kMs, 1);
      if (overlaps) gpu.wait(5, copying, gpu.record(4, compute));
    }
  });
  const analysis::Result result = on_steps(std::move(gpu));
  const auto sync = std::ranges::find(result.findings, analysis::Cause::HostSync, &analysis::Finding::cause);
  return sync == result.findings.end() ? 0 : sync->gain_ns / 8;
}

TEST(Interference, IsChargedToAFixThatCreatesOverlap) {
  EXPECT_NEAR(gain_of_more_overlap(kMs), 6 * kMs, 300 * kUs);
  EXPECT_NEAR(gain_of_more_overlap(1500 * kUs), 4 * kMs, 300 * kUs);
}

TEST(Interference, SmsThatALastWaveLeavesFreeCostNothing) {
  const analysis::Shape neighbour{.slots = 0.1F, .sms = 0.1F, .blocks_per_sm = 1, .known = true};
  analysis::Shape kernel{.slots = 1, .last_slots = 0.5F, .waves = 3, .sms = 1, .blocks_per_sm = 1, .known = true};
  EXPECT_LE(fills_beside(kernel, neighbour), 3);
  kernel.last_slots = 0.9F;
  EXPECT_GT(fills_beside(kernel, neighbour), 3);
}

}  // namespace
}  // namespace whywait::testing
