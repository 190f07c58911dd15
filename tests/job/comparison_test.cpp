#include <gtest/gtest.h>

#include "analyzer/job/check.hpp"
#include "analyzer/job/diff.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/report/markdown/markdown.hpp"

namespace whywait::job {
namespace {

using analysis::Place;
using Outcome = Prediction::Outcome;
using State = FindingChange::State;

constexpr Time kStep = 1'000'000;

Place sync_at(std::uint32_t line, std::uint64_t count = 80, const char* function = "train") {
  return {.file = "a.py", .line = line, .function = function, .api = "cudaStreamSynchronize", .count = count};
}

/// A simulated run of 80 steps, bound by its kernels. Every `period`th step takes `extra` longer.
Job simulated_run(Time step, Time extra = 0, int period = 1) {
  analysis::Result result{.iterations = analysis::Iterations{.name = "step", .fill_window = true}};
  for (int at = 1; at <= 80; ++at) {
    const Time start = result.steady_ns;
    result.steady_ns += step + (at % period == 0 ? extra : 0);
    result.iterations->spans.push_back({start, result.steady_ns});
  }
  result.untraced_steady_ns = result.steady_ns;
  result.devices.push_back(
      {.properties = {.name = "Simulated GPU"}, .window = {.kernels = 80}, .steady = {.kernels = 80}});
  return {.members = {make_member({}, result)}};
}

/// Each promises this share of the time, give or take a tenth of it.
Job with_findings(Job job, const std::vector<std::tuple<int, double, Place>>& findings) {
  analysis::Result& result = job.members[0].result;
  for (const auto& [number, share, site] : findings) {
    const auto gain = static_cast<Time>(share * static_cast<double>(result.steady_ns));
    result.findings.push_back({.kind = "fix",
                               .gain_ns = gain,
                               .gain_low_ns = gain - gain / 10,
                               .gain_high_ns = gain + gain / 10,
                               .number = number,
                               .sites = {site}});
  }
  summarize(job);
  return job;
}

Job with_sites(const std::vector<Place>& steady, const std::vector<Place>& elsewhere = {}) {
  Job job = simulated_run(kStep);
  for (const Place& place : steady) job.members[0].result.blocking_sites.push_back({place});
  job.members[0].possible_blockers = elsewhere;
  return job;
}

bool has_new_site(const Job& before, const Job& after) {
  return !find_new_blockers(after, accept_sites(before)).empty();
}

TEST(Timing, ASmallRegressionOfKernelsShows) {
  EXPECT_EQ(compare(simulated_run(kStep), simulated_run(kStep + kStep / 100)).time.change, Change::None);
  EXPECT_EQ(compare(simulated_run(kStep), simulated_run(kStep + kStep / 25)).time.change, Change::Slower);
}

TEST(Timing, ARecurringCostCountsHoweverRare) {
  EXPECT_EQ(compare(simulated_run(kStep), simulated_run(kStep, kStep, 10)).time.after_ns, 1.1 * kStep);
  EXPECT_EQ(compare(simulated_run(kStep), simulated_run(kStep, 30 * kStep, 50)).time.change, Change::Slower);
}

TEST(Timing, AnErraticRunCannotWidenItsOwnMargin) {
  EXPECT_EQ(compare(simulated_run(kStep), simulated_run(kStep, 9 * kStep, 27)).time.noise_ns,
            compare(simulated_run(kStep), simulated_run(kStep)).time.noise_ns);
}

TEST(Timing, TheTracersCostIsLeftOut) {
  analysis::Result traced = simulated_run(2 * kStep).members[0].result;
  traced.untraced_steady_ns /= 2;
  EXPECT_EQ(time_job({.members = {make_member({}, traced)}}).pace.iteration_ns, kStep);
}

TEST(Timing, TheSameWorkCutDifferentlyIsComparedWhole) {
  const Timing before{.iterations = 100, .pace = {10}, .steady_ns = 1000, .kernels = 500, .noise = 0.02, .work = {500}};
  const Timing after{.iterations = 50, .pace = {20}, .steady_ns = 1000, .kernels = 500, .noise = 0.02, .work = {500}};
  EXPECT_EQ(compare_times(before, after).change, Change::None);
}

TEST(Timing, ABaselineOfAnotherLoopIsRefused) {
  Budgets budgets = propose_budgets(simulated_run(kStep));
  budgets.baseline->iteration = "epoch";
  EXPECT_THROW(check(simulated_run(kStep), budgets), model::InputError);
}

TEST(Diff, JudgesThePrediction) {
  const Job before = with_findings(simulated_run(kStep), {{1, 0.3, sync_at(5)}});
  EXPECT_EQ(compare(before, simulated_run(700'000)).prediction->outcome, Outcome::Arrived);
  EXPECT_EQ(compare(before, simulated_run(500'000)).prediction->outcome, Outcome::Exceeded);
  EXPECT_EQ(compare(before, simulated_run(850'000)).prediction->outcome, Outcome::InPart);
  EXPECT_EQ(compare(before, simulated_run(kStep)).prediction->outcome, Outcome::Missed);
}

TEST(Diff, OtherPhasesDoNotInflateThePromisedGain) {
  const auto beside = [](Job job, Time other_ns) {
    job.members[0].result.phases = {{.number = 1, .judged = true}, {.number = 2, .when = {0, other_ns}}};
    return job;
  };
  const Job before = beside(with_findings(simulated_run(kStep), {{1, 0.3, sync_at(5)}}), 80 * kStep);
  const Diff diff = compare(before, beside(simulated_run(700'000), 300 * kStep));
  EXPECT_EQ(diff.time.change, Change::Slower);
  EXPECT_NEAR(diff.prediction.value().gain_ns, 0.3 * 80 * kStep, 1);
}

TEST(Diff, AJointGainCountsOnceAndOnlyWhenAllItsChangesAreMade) {
  const Job before = with_findings(simulated_run(kStep), {{1, 0.3, sync_at(5)}, {1, 0.3, sync_at(9, 80, "other")}});
  EXPECT_NEAR(compare(before, simulated_run(700'000)).prediction->gain_ns, 300'000, 1);
  EXPECT_FALSE(compare(before, with_findings(simulated_run(kStep), {{1, 0.3, sync_at(5)}})).prediction);
}

TEST(Diff, AFindingAtTheThresholdIsNoChange) {
  const Diff diff = compare(with_findings(simulated_run(kStep), {{1, 0.032, sync_at(5)}}), simulated_run(kStep));
  EXPECT_EQ(diff.findings.at(0).state, State::Borderline);
  EXPECT_FALSE(diff.changed);
}

TEST(Diff, TellsWhichOfTwoMovedFindingsIsGone) {
  const Diff diff = compare(with_findings(simulated_run(kStep), {{1, 0.3, sync_at(5)}, {2, 0.1, sync_at(9)}}),
                            with_findings(simulated_run(700'000), {{1, 0.14, sync_at(12)}}));
  ASSERT_EQ(diff.findings.size(), 2);
  EXPECT_EQ(diff.findings[0].state, State::Gone);
  EXPECT_EQ(diff.findings[1].state, State::Stays);
}

TEST(BlockingSites, ASecondLineOfAnAcceptedFunctionIsNew) {
  EXPECT_FALSE(has_new_site(with_sites({sync_at(5)}), with_sites({sync_at(50)})));
  EXPECT_TRUE(has_new_site(with_sites({sync_at(5)}), with_sites({sync_at(5), sync_at(9)})));
  EXPECT_TRUE(has_new_site(with_sites({sync_at(5)}), with_sites({sync_at(5), sync_at(9, 1)})));
}

TEST(BlockingSites, TheSyncAfterTheLoopMayFallInsideItButNotMoveIntoIt) {
  const Job after_the_loop = with_sites({}, {sync_at(20)});
  EXPECT_FALSE(has_new_site(after_the_loop, with_sites({sync_at(20, 1)})));
  EXPECT_TRUE(has_new_site(after_the_loop, with_sites({sync_at(18)})));
  EXPECT_TRUE(has_new_site(with_sites({sync_at(20, 1)}), with_sites({sync_at(18)})));
}

TEST(BlockingSites, WithoutLinesTheCallsAreCounted) {
  EXPECT_FALSE(has_new_site(with_sites({sync_at(0, 79)}), with_sites({sync_at(0, 81)})));
  EXPECT_TRUE(has_new_site(with_sites({sync_at(0, 80)}), with_sites({sync_at(0, 160)})));
  EXPECT_TRUE(has_new_site(with_sites({sync_at(0, 80 * 30)}), with_sites({sync_at(0, 80 * 31)})));
}

TEST(BlockingSites, CallsThatABaselineHasNoLineForKeepTheirCount) {
  const Job baseline = with_sites({sync_at(0, 160, "")});
  EXPECT_FALSE(has_new_site(baseline, with_sites({sync_at(5), sync_at(9)})));
  EXPECT_TRUE(has_new_site(baseline, with_sites({sync_at(5), sync_at(9), sync_at(12)})));
}

TEST(Markdown, EscapesMarkupAndLeavesOrdinaryNamesAlone) {
  EXPECT_EQ(report::markdown_text("host_sync at a.cu:5, at::native::f (-3%)"),
            "host_sync at a.cu:5, at::native::f (-3%)");
  EXPECT_EQ(report::markdown_text("__init__ <b>|"), R"(\_\_init\_\_ \<b\>\|)");
  EXPECT_EQ(report::markdown_text("    - x"), R"(\- x)");
  EXPECT_EQ(report::markdown_text("@me #1 :ok: a://b"), R"(@&#8288;me \#&#8288;1 :&#8288;ok: a:&#8288;//b)");
}

}  // namespace
}  // namespace whywait::job
