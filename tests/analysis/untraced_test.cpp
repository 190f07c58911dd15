// Simulated programs whose host work or kernels hold a known cost of tracing.
#include <gmock/gmock.h>

#include "analyzer/analysis/device/device_model.hpp"
#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {
namespace {

using analysis::DeviceModel;

constexpr int kSteps = 4, kLaunches = 100;
constexpr double kWarmShare = 1 - DeviceModel::kColdTracer.expected;

/// The untraced host work for each launch of a step, given how much the trace shows in all.
double work_left(SimulatedGpu& gpu, model::Dialect dialect, Time traced_work) {
  model::Process process = gpu.finish();
  for (model::Site& site : process.sites) site.dialect = dialect;
  const auto result = analysis::analyze(process, {{"step"}});
  return static_cast<double>(traced_work) -
         static_cast<double>(result.window_ns - result.untraced_ns) / (kSteps * kLaunches);
}

double work_left(model::Dialect dialect, Time work) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(kSteps, [&](int) {
    for (int launch = 0; launch < kLaunches; ++launch) {
      gpu.host(work);
      gpu.kernel(1, stream, "tiny", 200);
    }
  });
  return work_left(gpu, dialect, work);
}

TEST(ColdTracer, CostsAShareOfShortWorkInPython) {
  EXPECT_NEAR(work_left(model::Dialect::PyTorch, 30 * kUs), kWarmShare * 30 * kUs, 100);
}

TEST(ColdTracer, CostsNoMoreAfterLongerWork) {
  EXPECT_NEAR(work_left(model::Dialect::PyTorch, 5 * kMs) - work_left(model::Dialect::PyTorch, kMs), 4 * kMs, 100);
}

TEST(ColdTracer, IsNotChargedToNativeCode) { EXPECT_NEAR(work_left(model::Dialect::Cuda, 30 * kUs), 30 * kUs, 100); }

/// What is taken out of each kernel of 1 ms with this many blocks and threads.
double taken_from_kernel(std::uint32_t blocks, std::uint32_t threads) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(kSteps, [&](int) { gpu.kernel(1, stream, "many", kMs, 1); });
  model::Process process = gpu.finish();
  process.tracer_cost = model::TracerCost{};
  for (model::Launch& launch : process.launches) launch = {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}};
  const auto result = analysis::analyze(process, {{"step"}});
  return static_cast<double>(result.window_ns - result.untraced_ns) / kSteps;
}

TEST(Instrumentation, CostsEachWarpUnlessBlocksWaitToBeHandedOut) {
  EXPECT_NEAR(taken_from_kernel(200'000, 1024), 200'000 * 32 * 1.33 / SimulatedGpu::kSms, 100);
  EXPECT_NEAR(taken_from_kernel(SimulatedGpu::kSms, 1024), 0, 100);
  EXPECT_NEAR(taken_from_kernel(1'650'000, 128), 0, 100);
}

class Profiled : public ::testing::Test {
 protected:
  Profiled() {
    gpu_.draft().identity.source = model::Source::Kineto;
    for (model::ProfilerEvents* events : {&profiler_.operators, &profiler_.python_calls}) events->starts.resize(2);
    gpu_.switch_thread(ThreadId(1));
    gpu_.switch_thread(ThreadId(0));
  }

  void spend(model::ProfilerEvents& events, int count, Time each, ThreadId thread = ThreadId(0)) {
    for (int event = 0; event < count; ++event) {
      events.starts[thread].push_back(gpu_.now() + each / 2);
      gpu_.host(each);
    }
  }

  /// `work` takes `length` before each launch.
  template <typename Work>
  double left_of(Time length, Work work) {
    const StreamId stream = gpu_.stream();
    gpu_.steps(kSteps, [&](int) {
      for (int launch = 0; launch < kLaunches; ++launch) {
        work();
        gpu_.kernel(1, stream, "tiny", 200);
      }
    });
    return work_left(gpu_, model::Dialect::PyTorch, length) / kWarmShare;
  }

  SimulatedGpu gpu_;
  model::Profiler& profiler_ = gpu_.draft().profiler;
};

TEST_F(Profiled, LosesWhatEachOperatorAndPythonCallWasSeenToCost) {
  profiler_.operators.nesting_ns = 800;
  profiler_.python_calls.nesting_ns = 300;
  const double left = left_of(50 * kUs, [&] {
    spend(profiler_.operators, 10, 3 * kUs);
    spend(profiler_.python_calls, 40, 500);
  });
  EXPECT_NEAR(left, 50 * kUs - 10 * 1000 - 40 * 300, 100);
}

TEST_F(Profiled, LosesAUsualCostWhereNoneWasSeen) {
  const analysis::Estimate usual = DeviceModel(model::Process()).operator_cost();
  EXPECT_EQ(usual.origin, analysis::Origin::Usual);
  EXPECT_NEAR(left_of(50 * kUs, [&] { spend(profiler_.operators, 5, 10 * kUs); }), 50 * kUs - 5 * usual.expected, 100);
}

TEST_F(Profiled, DoesNotTakeSlowFunctionsForItsOwnCost) {
  profiler_.python_calls.nesting_ns = 9 * kUs;
  EXPECT_GT(left_of(50 * kUs, [&] { spend(profiler_.python_calls, 5, 10 * kUs); }), 40 * kUs);
}

TEST_F(Profiled, KeepsSomeOfWorkThatSeemsToBeAllItsOwn) {
  EXPECT_NEAR(left_of(50 * kUs, [&] { spend(profiler_.operators, 100, 500); }), 5 * kUs, 100);
}

TEST_F(Profiled, ChargesNoThreadForAnothersEvents) {
  EXPECT_NEAR(left_of(50 * kUs, [&] { spend(profiler_.operators, 5, 10 * kUs, ThreadId(1)); }), 50 * kUs, 100);
}

TEST_F(Profiled, LosesItsSteps) {
  profiler_.stepping_thread = ThreadId(0);
  const double left = left_of(50 * kUs, [&] {
    profiler_.steps.push_back({gpu_.now(), gpu_.now() + 20 * kUs});
    gpu_.host(50 * kUs);
  });
  EXPECT_NEAR(left, 30 * kUs, 100);
}

}  // namespace
}  // namespace whywait::testing
