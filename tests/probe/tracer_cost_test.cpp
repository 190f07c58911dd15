#include "probe/tracer_cost.hpp"

#include <gmock/gmock.h>

namespace whywait::probe {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kFakeLoops = WHYWAIT_BINARY_DIR "/tests/fake_loops";

TEST(TracerCost, IsTheDifferenceOfEachLoop) {
  const LoopTimes untraced{false, 4000, 2000, 500, 300, 8000, 10, 1000, 1500, 800, 2100, 2000};
  const LoopTimes traced{true, 5500, 3800, 900, 1000, 10'000, 610, 1200, 1800, 1900, 3400, 4500};
  const model::TracerCost cost = cost_between(untraced, traced);
  EXPECT_EQ(cost.launch_ns, 1500);
  EXPECT_EQ(cost.copy_ns, 1800);
  EXPECT_EQ(cost.download_ns, 1300);
  EXPECT_EQ(cost.device_download_ns, 2500);
  EXPECT_EQ(cost.event_ns, 400);
  EXPECT_EQ(cost.sync_ns, 700);
  EXPECT_EQ(cost.graph_launch_node_ns, 600);
  EXPECT_EQ(cost.device_kernel_ns, 200);
  EXPECT_EQ(cost.device_copy_ns, 300);
  EXPECT_EQ(cost.device_graph_node_ns, 1100);
}

TEST(TracerCost, ASyncGetsWhatARoundTripAddsBeyondItsKernel) {
  const LoopTimes traced{.launch = 1500, .idle_sync = 700, .launch_and_sync = 4000, .device_kernel = 200};
  EXPECT_EQ(cost_between({}, traced).sync_ns, 2300);
}

TEST(TracerCost, NoiseNeverMakesItNegative) { EXPECT_EQ(cost_between({.event = 520}, {.event = 500}).event_ns, 0); }

TEST(TracerCost, SurvivesAHostWhoseSpeedVaries) {
  EXPECT_EQ(measure_tracer_cost(kFakeLoops, 0, kFakeLoops).launch_ns, 1500);
}

TEST(TracerCost, TheUsersOwnTracingSettingsReachNeitherChild) {
  setenv("CUDA_INJECTION64_PATH", "/elsewhere/libwhywait.so", 1);
  setenv("WHYWAIT_STACKS", "0", 1);
  EXPECT_EQ(measure_tracer_cost(kFakeLoops, 0, kFakeLoops).launch_ns, 1500);
  unsetenv("CUDA_INJECTION64_PATH");
  unsetenv("WHYWAIT_STACKS");
}

TEST(TracerCost, IsNeverMadeUp) {
  const auto fails_with = [](const char* text) { return ThrowsMessage<std::runtime_error>(HasSubstr(text)); };
  EXPECT_THAT([] { measure_tracer_cost(kFakeLoops, 1, kFakeLoops); }, fails_with("times the loops failed"));
  EXPECT_THAT([] { measure_tracer_cost(kFakeLoops, 2, kFakeLoops); }, fails_with("did not load CUPTI"));
  EXPECT_THAT([] { measure_tracer_cost(kFakeLoops, 0, "/no/libwhywait.so"); }, fails_with("was not found"));
}

}  // namespace
}  // namespace whywait::probe
