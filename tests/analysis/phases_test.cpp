// Phases, pauses and the ranges that name them, in simulated programs.
#include <gmock/gmock.h>

#include <random>

#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

using analysis::Bound;
using analysis::Phase;
using analysis::Result;
using ::testing::ElementsAre;
using enum Phase::Kind;

std::vector<Phase::Kind> kinds(const Result& result) {
  std::vector<Phase::Kind> all;
  all.reserve(result.phases.size());
  for (const Phase& phase : result.phases) all.push_back(phase.kind);
  return all;
}

void request(SimulatedGpu& gpu) {
  gpu.upload(1, kStream, 4 * kMiB);
  gpu.kernel(2, kStream, "infer", 2 * kMs, 4);
  gpu.sync(3, kStream);
}

void timed_loop(SimulatedGpu& gpu, const std::string& kernel, int rounds, Time length) {
  for (int round = 0; round < rounds; ++round) gpu.kernel(4, kStream, kernel, length, 4);
  gpu.device_sync(5);
}

TEST(Phases, ATimedLoopIsJudgedWithoutItsSetUpAndSelfCheck) {
  for (const int rounds : {10, 300}) {
    SimulatedGpu gpu;
    gpu.upload(1, kStream, 256 * kMiB, false);
    gpu.host(40 * kMs);
    timed_loop(gpu, "multiply", rounds, 200 * kUs);
    gpu.host(80 * kMs);
    gpu.download(6, kStream, 64 * kMiB, false);
    const Result result = analysis::analyze(gpu.finish(), {});
    EXPECT_THAT(kinds(result), ElementsAre(StartUp, Loop, Results)) << rounds;
    EXPECT_NEAR(result.iterations.value().median_ns, 200 * kUs, 5 * kUs);
    EXPECT_EQ(result.verdict.bound, Bound::Sms);
    EXPECT_EQ(result.devices[0].steady.h2d.count, 0);
    EXPECT_EQ(result.devices[0].window.h2d.count, 1);
  }
}

TEST(Phases, TheOneWithMostWorkIsJudgedUnlessAnotherIsChosen) {
  SimulatedGpu gpu;
  timed_loop(gpu, "naive", 100, 300 * kUs);
  gpu.host(20 * kMs);
  timed_loop(gpu, "tiled", 100, 100 * kUs);
  const model::Process process = gpu.finish();
  EXPECT_NEAR(analysis::analyze(process, {}).iterations.value().median_ns, 300 * kUs, 5 * kUs);
  EXPECT_NEAR(analysis::analyze(process, {{.phase = 2}}).iterations.value().median_ns, 100 * kUs, 5 * kUs);
  EXPECT_THROW(analysis::analyze(process, {{.phase = 3}}), model::InputError);
}

TEST(Phases, ALoopThatGainsAKernelHalfwayIsStillOne) {
  SimulatedGpu gpu;
  for (int step = 0; step < 40; ++step) {
    if (step >= 20) gpu.kernel(9, kStream, "extra", kMs, 4);
    request(gpu);
  }
  EXPECT_EQ(analysis::analyze(gpu.finish(), {}).iterations.value().spans.size(), 40);
}

TEST(Phases, TuningKernelsAsTheyAreCompiledIsStartUp) {
  SimulatedGpu gpu;
  for (int variant = 0; variant < 400; ++variant) {
    gpu.host(5 * kMs);
    gpu.call(7, "cuModuleLoadData", model::ApiKind::ModuleLoad, 400 * kUs);
    gpu.kernel(8, kStream, format("variant{}", variant), 300 * kUs, 4);
  }
  for (int step = 0; step < 30; ++step) request(gpu);
  EXPECT_THAT(kinds(analysis::analyze(gpu.finish(), {})), ElementsAre(StartUp, Loop));
}

TEST(Phases, ALoopOverStreamsIsOnePipeline) {
  SimulatedGpu gpu;
  const std::array streams{gpu.stream(), gpu.stream(), gpu.stream(), gpu.stream()};
  for (int chunk = 0; chunk < 64; ++chunk) {
    gpu.upload(1, streams[chunk % 4], 4 * kMiB);
    gpu.kernel(2, streams[chunk % 4], "transform", 100 * kUs);
    gpu.download(3, streams[chunk % 4], 4 * kMiB);
  }
  gpu.device_sync(4);
  const Result result = analysis::analyze(gpu.finish(), {});
  EXPECT_THAT(kinds(result), ElementsAre(Pipeline));
  EXPECT_FALSE(result.iterations);
  EXPECT_EQ(result.verdict.bound, Bound::Link);
}

TEST(Phases, TheLastRoundOverStreamsIsNoPhaseOfItsOwn) {
  SimulatedGpu gpu;
  const std::array streams{gpu.stream(), gpu.stream(), gpu.stream(), gpu.stream()};
  timed_loop(gpu, "transform", 1, kUs);
  for (int round = 0; round < 10; ++round) {
    for (const StreamId stream : streams) {
      gpu.upload(1, stream, 4 * kMiB);
      gpu.kernel(2, stream, "transform", 300 * kUs);
      gpu.download(3, stream, 4 * kMiB);
      gpu.sync(6, stream);
    }
    gpu.device_sync(7);
  }
  gpu.device_sync(8);
  const Result result = analysis::analyze(gpu.finish(), {});
  EXPECT_THAT(kinds(result), ElementsAre(StartUp, Loop));
  EXPECT_EQ(result.iterations.value().spans.size(), 10);
}

TEST(Phases, ANetworksLayersAreOnePass) {
  SimulatedGpu gpu;
  gpu.kernel(1, kStream, "embed", 20 * kUs);
  for (int layer = 0; layer < 40; ++layer) {
    for (int part = 0; part < 6; ++part) gpu.kernel(2, kStream, format("part{}", part), 20 * kUs);
  }
  gpu.kernel(3, kStream, "head", 20 * kUs);
  gpu.device_sync(4);
  EXPECT_THAT(kinds(analysis::analyze(gpu.finish(), {})), ElementsAre(Pass));
}

TEST(Phases, OnePassGetsFindings) {
  SimulatedGpu gpu;
  gpu.upload(1, kStream, 64 * kMiB, false);
  gpu.kernel(2, kStream, "transform", kMs, 4);
  gpu.download(3, kStream, 64 * kMiB, false);
  const Result result = analysis::analyze(gpu.finish(), {});
  EXPECT_FALSE(result.iterations);
  EXPECT_EQ(result.findings.at(0).kind, "pin_memory");
}

TEST(Pauses, HostWorkThatRecursIsPartOfTheStepHoweverLong) {
  for (const int every : {1, 5}) {
    SimulatedGpu gpu;
    for (int step = 0; step < 21; ++step) {
      request(gpu);
      if (step % every == 0) gpu.host(200 * kMs + step * kMs);
    }
    const Result result = analysis::analyze(gpu.finish(), {});
    EXPECT_EQ(result.idle_ns, 0) << every;
    EXPECT_EQ(result.verdict.bound, Bound::HostWork);
    EXPECT_GT(path_share(result, Bound::HostWork), 0.9);
  }
}

TEST(Pauses, AServersIrregularWaitingIsIdle) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::exponential_distribution<double> arrival(1.0 / (50 * kMs));
    SimulatedGpu gpu;
    for (int served = 0; served < 60; ++served) {
      request(gpu);
      gpu.host(std::llround(arrival(random)));
    }
    const Result result = analysis::analyze(gpu.finish(), {});
    EXPECT_GT(result.idle_ns, 10 * result.steady_ns) << seed;
    EXPECT_EQ(result.verdict.bound, Bound::Sms) << seed;
    EXPECT_THAT(result.verdict.headline, ::testing::HasSubstr("looks idle"));
  }
}

}  // namespace
}  // namespace whywait::testing
