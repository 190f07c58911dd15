// A result depends neither on the number of cores nor on where things lie in memory.
#include <gtest/gtest.h>
#include <sched.h>

#include <stdexcept>

#include "analyzer/model/side_by_side.hpp"
#include "analyzer/report/json/json.hpp"
#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {
namespace {

std::string analysis_as_json(const model::Process& process) {
  report::JsonWriter json;
  analysis::Detail detail;
  report::write_process(json, analysis::analyze(process, {}, &detail));
  return json.take();
}

TEST(SameResult, OnOneCoreAsOnTwo) {
  if (model::usable_cores() < 2) GTEST_SKIP() << "there is only one core";
  constexpr int kKernelsInAStep = 63;
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(model::kRecordsForTwoThreads / kKernelsInAStep, [&](int) {
    gpu.upload(1, stream, 4 * kMiB, false);
    for (int kernel = 0; kernel < kKernelsInAStep; ++kernel) gpu.kernel(2, stream, "work", 20 * kUs, 1);
  });
  const model::Process process = gpu.finish();
  const std::string on_two = analysis_as_json(process);

  cpu_set_t all, one{};
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(analysis_as_json(process), on_two);
  sched_setaffinity(0, sizeof all, &all);
}

TEST(SameResult, TheFirstTaskToFailIsTheOneReported) {
  const auto first = [] { throw std::length_error("first"); };
  const auto second = [] { throw std::range_error("second"); };
  EXPECT_THROW(model::side_by_side(model::kRecordsForTwoThreads, {first, second}), std::length_error);
}

}  // namespace
}  // namespace whywait::testing
