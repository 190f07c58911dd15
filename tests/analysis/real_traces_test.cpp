// Other people's traces, read in place.
#include <gmock/gmock.h>

#include "tests/analysis/shared_traces.hpp"

namespace whywait::analysis {
namespace {

using ::testing::HasSubstr;

class RealTraces : public SharedTraces {
 protected:
  RealTraces() : SharedTraces("traces") {}
};

TEST_F(RealTraces, ReplayWithinFivePercent) {
  int traces = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory_)) {
    if (file.path().extension() != ".sqlite" && file.path().extension() != ".gz") continue;
    ++traces;
    for (model::Process& process : import::read_trace(file.path()))
      EXPECT_LT(analyzed(process).replay.error, 0.05) << file.path();
  }
  EXPECT_GE(traces, 11);
}

TEST_F(RealTraces, FourStreamsSerializeOnOneCopyEngine) {
  const Result result = analyzed("nsys2026.1_rtx4060ti_4streams_1ce.sqlite");
  EXPECT_EQ(result.verdict.bound, Bound::Link);
  EXPECT_THAT(result.verdict.text(),
              AllOf(HasSubstr("the one copy engine is the bottleneck"), HasSubstr("gains under 1%")));
  EXPECT_THAT(result.verdict.reasons.at(0).text,
              AllOf(HasSubstr("4 streams"), HasSubstr("serialize on the one copy engine")));
  EXPECT_THAT(result.verdict.reasons.back().text, AllOf(HasSubstr("first launch"), HasSubstr("blocked for 41.2 ms")));
  EXPECT_TRUE(result.findings.empty());
}

TEST_F(RealTraces, SixteenSecondsOfLoadingAreStartUp) {
  const Result result = analyzed("kineto_a100_alexnet_syncevents.json.gz");
  EXPECT_GT(result.startup_ns, 0.9 * result.window_ns);
}

TEST_F(RealTraces, EachOperatorAndRangeHasItsOwnCount) {
  std::map<std::string, std::uint64_t> copies;
  for (const BlockingSite& site : analyzed("kineto_128rank_sampled_rank0.json.gz").blocking_sites) {
    if (site.place.api == "cudaMemcpyAsync" && site.place.label.find("sdd_preprocess") != std::string::npos)
      copies[site.place.library] += site.place.count;
  }
  EXPECT_THAT(copies, ::testing::SizeIs(2));
  EXPECT_LT(copies["aten::_local_scalar_dense"], copies["aten::copy_"]);
}

TEST_F(RealTraces, FourHundredAllReducesAreBucketed) {
  const Finding finding = analyzed("kineto_v100_nccl_largest.json.gz").findings.at(0);
  EXPECT_EQ(finding.kind, "bucket_collectives");
  EXPECT_THAT(finding.change, HasSubstr("torch.cat"));
}

TEST_F(RealTraces, AWrapperAroundTheModelIsNoSlowFunction) {
  const Result result = analyzed("kineto_128rank_sampled_rank0.json.gz");
  for (const Finding& finding : result.findings) EXPECT_NE(finding.kind, "slow_code");
}

TEST_F(RealTraces, ProfilerStepsAreOneRange) {
  EXPECT_EQ(analyzed("kineto_128rank_sampled_rank0.json.gz", "ProfilerStep").range_count, 2);
}

}  // namespace
}  // namespace whywait::analysis
