// What must hold of the result of every committed recording.
#include <gmock/gmock.h>

#include <filesystem>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/symbols.hpp"

namespace whywait::analysis {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

const std::map<std::string, Result>& all_results() {
  static const auto results = [] {
    std::map<std::string, Result> all;
    for (const auto& file : std::filesystem::directory_iterator(WHYWAIT_SOURCE_DIR "/tests/recordings")) {
      if (file.path().extension() != ".sqlite") continue;
      model::Process process = std::move(import::read_trace(file.path()).front());
      symbols::find_sites(process, {});
      all.emplace(file.path().stem().string(), analyze(process, {.previews = true}));
    }
    return all;
  }();
  return results;
}

TEST(Recordings, TheVerdictRestsOnACriticalPathThatFillsTheSteadyPart) {
  for (const auto& [name, result] : all_results()) {
    Time total = 0;
    for (const Bound bound : kPathBounds) total += result.path[bound].ns;
    EXPECT_EQ(total, result.steady_ns) << name;
    if (result.verdict.bound != Bound::Sms) continue;
    EXPECT_THAT(result.verdict.headline, HasSubstr(percent_text(path_share(result, Bound::Sms)))) << name;
    EXPECT_GT(path_share(result, Bound::Sms) + path_share(result, Bound::Tracer), 0.6) << name;
    for (const Finding& finding : result.findings) EXPECT_LT(share_of(finding.gain_ns, result.steady_ns), 0.15) << name;
  }
  for (const auto& [name, bound] : {std::pair("stacked.slow", Bound::Waits),
                                    {"full_link.slow", Bound::Link},
                                    {"full_gpu.slow", Bound::Sms},
                                    {"heat_small.slow", Bound::Launches},
                                    {"heat_small.fixed", Bound::Sms},
                                    {"threads_contexts.slow", Bound::Waits}})
    EXPECT_EQ(all_results().at(name).verdict.bound, bound) << name;
}

TEST(Recordings, HostFunctionsThatGetThreadsHaveToBeSafeBesideEachOther) {
  EXPECT_THAT(all_results().at("host_functions.slow").findings.at(0).assumes, HasSubstr("what they share has a lock"));
}

TEST(Recordings, AChangeThatGainsAloneIsNotCalledWorthlessBecauseAFindingHasItsGain) {
  const Result& result = all_results().at("urgent_reader.slow");
  ASSERT_FALSE(result.findings.empty());
  EXPECT_THAT(result.dismissed, ::testing::Not(Contains(Field(&Dismissed::cause, Cause::DefaultStream))));
}

TEST(Recordings, ASecondBufferIsUsedByItsCopy) {
  for (const auto& [name, result] : all_results()) {
    for (const Finding& finding : result.findings) {
      const std::size_t declared = finding.change.find("fill inputs[turn % 2]");
      if (declared == std::string::npos) continue;
      EXPECT_THAT(finding.change.substr(finding.change.find('\n', declared)), HasSubstr("inputs[turn % 2]")) << name;
    }
  }
}

TEST(Recordings, APreviewReplaysTheSteadyIterationOfTheWorstInstance) {
  for (const auto& [name, result] : all_results()) {
    for (const Finding& finding : result.findings) {
      SCOPED_TRACE(name + " " + finding.kind);
      const Preview& preview = finding.preview.value();
      const Interval worst = finding.worst.when;
      EXPECT_TRUE(IntervalSet(result.steady).touches(worst));
      EXPECT_TRUE(worst.end >= preview.recorded.start && worst.start <= preview.recorded.end);
      // The copy that waited may be one that the fix does away with.
      if (finding.worst.waiter == kNone || finding.kind == "batch_copies" || finding.kind == "keep_on_gpu") continue;
      EXPECT_THAT(preview.operations, Contains(Field(&Preview::Operation::op, finding.worst.waiter)));
    }
  }
  const Preview& moved = all_results().at("one_stream.slow").findings.at(0).preview.value();
  const auto on_new_stream = [&](const Preview::Operation& op) { return !moved.streams.at(op.stream).added.empty(); };
  EXPECT_TRUE(std::any_of(moved.operations.begin(), moved.operations.end(), on_new_stream));
}

}  // namespace
}  // namespace whywait::analysis
