// Seeded properties, over random intervals and random simulated programs.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bitset>
#include <numeric>
#include <random>

#include "analyzer/analysis/intervals.hpp"
#include "tests/analysis/random_programs.hpp"

namespace whywait::testing {
namespace {

using analysis::IntervalSet;
using analysis::Result;

template <typename Property>
void holds(int cases, Property property) {
  const rc::detail::TestParams params{.seed = 20240229, .maxSuccess = cases};
  const auto result = rc::detail::checkProperty(rc::detail::toProperty(property), {}, params);
  if (result.template is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

using Moments = std::bitset<64>;

Moments moments_of(const std::vector<model::Interval>& intervals) {
  Moments moments;
  for (const model::Interval& interval : intervals) {
    for (Time moment = interval.start; moment < interval.end; ++moment) moments.set(moment);
  }
  return moments;
}

std::vector<model::Interval> random_intervals(std::mt19937& random) {
  std::vector<model::Interval> intervals(random() % 8);
  for (model::Interval& interval : intervals) {
    interval.start = static_cast<Time>(random() % 50);
    interval.end = interval.start + static_cast<Time>(random() % 14);
  }
  return intervals;
}

TEST(Property, IntervalArithmeticAgreesWithCountingEachMoment) {
  holds(2000, [](std::uint32_t seed) {
    std::mt19937 random(seed);
    auto first = random_intervals(random), second = random_intervals(random);
    const IntervalSet a(first), b(second);
    const Moments in_a = moments_of(first), in_b = moments_of(second);
    RC_ASSERT(a.length() == static_cast<Time>(in_a.count()));
    RC_ASSERT(unite(a, b).length() == static_cast<Time>((in_a | in_b).count()));
    RC_ASSERT(moments_of(unite(a, b).parts()) == (in_a | in_b));
    RC_ASSERT(moments_of(intersect(a, b).parts()) == (in_a & in_b));
    RC_ASSERT(common_length(a, b) == static_cast<Time>((in_a & in_b).count()));
    std::sort(second.begin(), second.end(), [](const auto& x, const auto& y) { return x.start < y.start; });
    analysis::Coverage coverage(a);
    for (const model::Interval& interval : second) coverage.append(interval);
    RC_ASSERT(coverage.length() == static_cast<Time>((in_a & in_b).count()));
    for (const model::Interval& probe : second) {
      const Moments common = in_a & moments_of({probe});
      RC_ASSERT(a.within(probe) == static_cast<Time>(common.count()));
      if (probe.length() > 0) RC_ASSERT(a.touches(probe) == common.any());
    }
  });
}

/// Operations are moved at random against their calls, their streams and each other.
model::Process contradictory(std::uint32_t seed) {
  SimulatedGpu gpu = random_program(seed);
  std::mt19937 random(seed);
  model::Operations& ops = gpu.draft().ops;
  for (const OpId op : ops.ids()) {
    if (random() % 3 == 0) ops.start[op] = static_cast<Time>(random() % static_cast<std::uint64_t>(gpu.now()));
    if (random() % 3 == 0 || ops.end[op] < ops.start[op])
      ops.end[op] = ops.start[op] + static_cast<Time>(random() % 3 * (random() % kMs));
    if (random() % 10 == 0) ops.call[op] = kNone;
    if (random() % 10 == 0) ops.flags[op] |= model::kFromGraph;
  }
  return gpu.finish();
}

void check_sums(const Result& result) {
  const analysis::DeviceResult& device = result.devices.at(0);
  const Time stalled =
      std::accumulate(device.window.stalls_ns.values.begin(), device.window.stalls_ns.values.end(), Time{0});
  RC_ASSERT(stalled == result.window_ns - device.window.union_ns[model::OpKind::Compute]);
  for (const Time time : device.window.stalls_ns.values) RC_ASSERT(time >= 0);
  for (const Time time : device.window.held_ns.values) RC_ASSERT(time <= result.window_ns);
  RC_ASSERT(result.best_conditional_ns <= result.best_ns && result.best_ns <= result.untraced_ns &&
            result.untraced_ns <= result.window_ns);
  for (const analysis::Finding& finding : result.findings) {
    RC_ASSERT(finding.gain_low_ns <= finding.gain_ns && finding.gain_ns <= finding.gain_high_ns &&
              finding.predicted_ns >= 0);
  }
}

TEST(Property, StallsSumToTheTimeWithoutAKernel) {
  holds(150, [](std::uint32_t seed) {
    const model::Process process = random_program(seed).finish();
    for (const char* range : {"", "step"}) check_sums(analysis::analyze(process, {{range}}));
  });
}

TEST(Property, TheReplayEndsEvenOnContradictoryTimestamps) {
  holds(300, [](std::uint32_t seed) {
    const model::Process process = contradictory(seed);
    analysis::Detail detail;
    check_sums(analysis::analyze(process, {.previews = true}, &detail));
    RC_ASSERT(analysis::explain(process, {}, "").has_value());
  });
}

std::vector<Time> figures_of(const Result& result) {
  const analysis::DeviceResult& device = result.devices.at(0);
  std::vector<Time> figures{result.window_ns, result.startup_ns, result.untraced_ns, result.best_conditional_ns};
  figures.insert(figures.end(), device.window.stalls_ns.values.begin(), device.window.stalls_ns.values.end());
  figures.insert(figures.end(), device.window.held_ns.values.begin(), device.window.held_ns.values.end());
  for (const analysis::Finding& finding : result.findings)
    figures.insert(figures.end(), {finding.gain_low_ns, finding.gain_ns, finding.gain_high_ns});
  return figures;
}

TEST(Property, ShiftingAllTimesChangesNothing) {
  holds(100, [](std::uint32_t seed) {
    model::Process shifted = random_program(seed).finish();
    constexpr Time kShift = 987'654'321'987'654'321;
    for (auto* column : std::array<std::vector<Time>*, 4>{&shifted.ops.start, &shifted.ops.end, &shifted.calls.start,
                                                          &shifted.calls.end}) {
      for (Time& time : *column) time += kShift;
    }
    for (model::Range& range : shifted.ranges) range.start += kShift, range.end += kShift;
    RC_ASSERT(figures_of(analysis::analyze(shifted, {})) ==
              figures_of(analysis::analyze(random_program(seed).finish(), {})));
  });
}

TEST(Property, NoPredictionBeatsTheBusiestResource) {
  holds(150, [](std::uint32_t seed) {
    const model::Process process = random_program(seed).finish();
    const Result result = analysis::analyze(process, {{"step"}});
    const IntervalSet window(result.window);
    IntervalSet filled;
    std::array<double, 3> work{};  // Of the SMs, by kernels that fill them, and of each engine at the pinned rate.
    for (const OpId op : process.ops.ids()) {
      const model::Interval when{process.ops.start[op], process.ops.end[op]};
      if (!window.touches(when)) continue;
      const bool second_engine = process.ops.kind[op] == model::OpKind::D2H && process.devices[0].copy_engines == 2;
      if (is_copy(process.ops.kind[op])) {
        work[second_engine ? 2 : 1] += static_cast<double>(process.ops.bytes[op]) / SimulatedGpu::kPinnedRate;
      } else if (process.ops.kind[op] == model::OpKind::Compute &&
                 process.launches[process.ops.launch[op]].grid[0] > 1) {
        filled.append(when);
      }
    }
    work[0] = static_cast<double>(filled.length());
    RC_ASSERT(result.best_conditional_ns >= 0.98 * *std::max_element(work.begin(), work.end()));
  });
}

}  // namespace
}  // namespace whywait::testing
