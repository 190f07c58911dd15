// Traces on which advice has been wrong or unsafe, read in place. Measured times are from their README.
#include <gmock/gmock.h>

#include "tests/analysis/shared_traces.hpp"

namespace whywait::analysis {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr double kMs = 1e6;

class Faults : public SharedTraces {
 protected:
  Faults() : SharedTraces("faults") {}

  Finding first(const std::string& name) const { return analyzed(name).findings.at(0); }

  static double best_gain(const Result& result) {
    return static_cast<double>(result.untraced_ns - result.best_conditional_ns) /
           static_cast<double>(result.untraced_steady_ns);
  }
};

TEST_F(Faults, LuleshGetsNothingThatIsCalledSafe) {
  EXPECT_THAT(analyzed("lulesh.sqlite").findings, Each(AllOf(Field(&Finding::safety, Safety::Unchecked),
                                                             Field(&Finding::assumes, HasSubstr("passed by value")))));
}

TEST_F(Faults, ResnetWithoutWorkersIsToldOfItsDataLoader) {
  const Result result = analyzed("public/resnet.no_workers.json.gz");
  EXPECT_EQ(result.findings.at(0).kind, "loader_workers");
  EXPECT_THAT(result.host_time.value().at(0).place.function, HasSubstr("DataLoader"));
  // It takes 416 ms, some of them behind the step before.
  EXPECT_THAT(result.host_time->at(0).exposed_ns / kMs, AllOf(::testing::Gt(330), ::testing::Lt(416)));
  EXPECT_THAT(analyzed("public/resnet.workers.json.gz").findings,
              Not(Contains(Field(&Finding::kind, "loader_workers"))));
}

TEST_F(Faults, OwlIsToldOfItsDataLoaderAndItsResize) {
  const Finding finding = first("public/owl.json.gz");
  EXPECT_EQ(finding.kind, "loader_workers");
  EXPECT_THAT(finding.diagnosis, HasSubstr("resize (image_processing_owlv2.py:301)"));
}

TEST_F(Faults, JacobiKeepsTheSyncOfItsConvergenceTest) {
  const Result result = analyzed("jacobi.sqlite");
  EXPECT_THAT(result.findings, ::testing::ElementsAre(AllOf(Field(&Finding::kind, "test_less_often"),
                                                            Field(&Finding::safety, Safety::Unchecked))));
  // Each test reads the download of the iteration before it.
  EXPECT_THAT(result.findings.at(0).change,
              AllOf(HasSubstr("(iteration + 1) % 16"), HasSubstr("(iteration + 2) % 16")));
  EXPECT_THAT(result.dismissed,
              Contains(Field(&Dismissed::reason, HasSubstr("(jacobi.cu:269) is the iteration's last wait"))));
}

TEST_F(Faults, EachTextbookProblemGetsItsFixAndItsFigure) {
  struct Row {
    const char *trace, *kind;
    Cause cause;
    double gain;  // As measured.
  };
  for (const auto& [trace, kind, cause, gain] : {
           Row{"hw7.looped", "split_into_chunks", Cause::StreamOrder, 0.26},
           Row{"srad.pinned", "keep_on_gpu", Cause::RedundantCopy, 1 - 13.5 / 42.3},
           Row{"gaussian.one_sync", "drop_sync", Cause::HostSync, 1 - 7.4 / 12.1},
           Row{"sleeping_poll", "blocking_wait", Cause::HostSync, 1 - 3.1 / 10.7},
           Row{"reinstantiate", "update_graph", Cause::ModuleLoad, 1 - 5.4 / 8.6},
           Row{"load_stalls_thread", "warm_up", Cause::ModuleLoad, 1 - 6.1 / 11.5},
       }) {
    const Result result = analyzed(std::string(trace) + ".sqlite");
    const Finding& finding = result.findings.at(0);
    EXPECT_EQ(finding.kind, kind) << trace;
    EXPECT_EQ(finding.cause, cause) << trace;
    EXPECT_NEAR(static_cast<double>(finding.gain_ns) / static_cast<double>(result.untraced_steady_ns), gain, 0.15)
        << trace;
  }
}

TEST_F(Faults, PageFaultsAreToldFromTheKernelAndFromAPrefetch) {
  const Finding finding = first("hw6.sqlite");
  EXPECT_EQ(finding.cause, Cause::PageFaults);
  EXPECT_NEAR(finding.gain_ns, (65 - 41) * kMs, 3 * kMs);
  EXPECT_THAT(analyzed("hw6.prefetched.sqlite").findings, IsEmpty());
}

TEST_F(Faults, WhatIsAlreadyMendedOrCannotBeSeenGetsNoFinding) {
  EXPECT_THAT(analyzed("hw7.chunked.sqlite").findings, IsEmpty());
  const Result one_stream = analyzed("hyperq.one_stream.sqlite");
  EXPECT_THAT(one_stream.findings, IsEmpty());
  EXPECT_THAT(one_stream.verdict.text(), HasSubstr("does not show their buffers"));
}

TEST_F(Faults, ACopyInsideCublasGetsCublasOwnSwitch) {
  EXPECT_THAT(analyzed("conjugate_gradient.pinned.sqlite").findings,
              Each(Field(&Finding::change, AllOf(HasSubstr("cublasSetPointerMode"), Not(HasSubstr("cudaMemcpy"))))));
}

TEST_F(Faults, ARefilledBufferIsPinnedWithAWait) {
  const Result result = analyzed("refilled_upload.sqlite");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].safety, Safety::KeepsOrder);
  EXPECT_THAT(result.findings[0].change, AllOf(HasSubstr("cudaMallocHost"), HasSubstr("cudaStreamSynchronize")));
}

TEST_F(Faults, HostMemoryGetsHostSnippets) {
  EXPECT_THAT(first("register_each.sqlite").change,
              AllOf(HasSubstr("cudaHostRegister("), Not(HasSubstr("cudaMalloc"))));
  EXPECT_THAT(first("simulated/pinned_allocation.sqlite").change,
              AllOf(HasSubstr("cudaMallocHost("), Not(HasSubstr("cudaMalloc("))));
}

TEST_F(Faults, ASleepingPollStaysAWait) {
  EXPECT_THAT(analyzed("sleeping_poll.sqlite").findings,
              ::testing::ElementsAre(AllOf(Field(&Finding::safety, Safety::KeepsOrder),
                                           Field(&Finding::change, HasSubstr("cudaStreamSynchronize")))));
}

TEST_F(Faults, BatchingKeepsTheHostWork) { EXPECT_LT(best_gain(analyzed("simulated/read_one_by_one.sqlite")), 0.1); }

TEST_F(Faults, TenMicrosecondsPerLaunchChangeLittle) {
  EXPECT_NEAR(best_gain(analyzed("simulated/gap_195us.sqlite")), best_gain(analyzed("simulated/gap_205us.sqlite")),
              0.05);
}

TEST_F(Faults, MpisStreamGetsNoAdvice) {
  const Result result = analyzed("simulated/inside_mpi.sqlite");
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.dismissed, IsEmpty());
}

TEST_F(Faults, AtTheGreatestPriorityTheOtherStreamComesDown) {
  EXPECT_EQ(first("simulated/greatest_priority.sqlite").fix, "Lower the priority of stream 13");
}

TEST_F(Faults, APyTorchDownloadGetsADownloadsSnippet) {
  EXPECT_THAT(
      first("simulated/torch_download.json.gz").change,
      AllOf(HasSubstr("download_stream.wait_event(computed)"), HasSubstr("host.copy_("), Not(HasSubstr("upload"))));
}

TEST_F(Faults, TheProcessGroupsStreamIsNotRemade) {
  const Result result = analyzed("public/nccl_priority.json.gz");
  EXPECT_THAT(result.findings, Each(Field(&Finding::change, Not(HasSubstr("torch.cuda.Stream(priority")))));
  EXPECT_THAT(result.dismissed, Contains(Field(&Dismissed::fix, HasSubstr("is_high_priority_stream"))));
}

TEST_F(Faults, MultimemKernelsAreCollectives) {
  const model::Process process = std::move(import::read_trace(directory_ / "public/b200.json.gz").front());
  Time total = 0;
  for (const OpId op : process.ops.ids())
    total += process.ops.kind[op] == model::OpKind::Collective ? process.ops.duration(op) : 0;
  EXPECT_NEAR(total, 2.14 * kMs, 0.01 * kMs);
}

TEST_F(Faults, HyperqsAlternativesEachGetTheirFigure) {
  const Result result = analyzed("hyperq.sqlite");
  ASSERT_EQ(result.findings.size(), 2);
  EXPECT_EQ(result.findings[0].fix, "Issue breadth-first");
  EXPECT_NEAR(result.findings[0].predicted_ns, 20 * kMs, kMs);
  EXPECT_EQ(result.findings[1].change, "export CUDA_DEVICE_MAX_CONNECTIONS=32");
  EXPECT_NEAR(result.findings[1].predicted_ns, 30 * kMs, kMs);
}

TEST_F(Faults, CrashedRunsFailAndNameTheirSuspects) {
  const Result srad = analyzed("srad.illegal_address.sqlite");
  EXPECT_EQ(srad.verdict.bound, Bound::Failed);
  std::uint64_t calls = 0;
  for (const FailedCalls& failed : srad.errors) calls += failed.code == 700 ? failed.first.count : 0;
  EXPECT_EQ(calls, 204);
  EXPECT_THAT(srad.verdict.headline, HasSubstr("srad_cuda_1 (srad.cu:232)"));
  const Result asserted = analyzed("device_assert.sqlite");
  EXPECT_EQ(asserted.errors.at(0).code, 710);
  EXPECT_THAT(asserted.verdict.text(), AllOf(HasSubstr("the suspect is asrt"), HasSubstr("could not give the times")));
}

TEST_F(Faults, VerdictsNameWhatTakesTheTime) {
  const Result children = analyzed("child_kernels.sqlite");
  EXPECT_EQ(children.verdict.bound, Bound::Unknown);
  EXPECT_THAT(children.dismissed, IsEmpty()) << "Dropping the sync would not save the children's time.";
  EXPECT_EQ(analyzed("hw6.sqlite").verdict.bound, Bound::PageFaults);
  EXPECT_NE(analyzed("hw6.prefetched.sqlite").verdict.bound, Bound::PageFaults);
  const Result owl = analyzed("public/owl.json.gz");
  EXPECT_EQ(owl.verdict.bound, Bound::HostWork);
  EXPECT_THAT(owl.verdict.text(), HasSubstr("DataLoader"));
  EXPECT_NEAR(owl.steady_ns, 1211 * kMs, 10 * kMs);
  EXPECT_NEAR(owl.path[Bound::HostWork].largest_ns, 619 * kMs, 10 * kMs);
}

TEST_F(Faults, LoopsOverStreamsAreNoIterations) {
  const Result chunked = analyzed("hw7.chunked.sqlite");
  EXPECT_THAT(chunked.phases,
              ::testing::ElementsAre(Field(&Phase::kind, Phase::Kind::StartUp), Field(&Phase::kind, Phase::Kind::Pass),
                                     AllOf(Field(&Phase::kind, Phase::Kind::Pipeline), Field(&Phase::rounds, 64),
                                           Field(&Phase::judged, true))));
  const Result hyperq = analyzed("hyperq.sqlite");
  EXPECT_FALSE(chunked.iterations || hyperq.iterations);
  EXPECT_NEAR(hyperq.steady_ns, 60 * kMs, kMs);
}

TEST_F(Faults, TwoLaunchBoundForwardPassesGetTheSameAdvice) {
  for (const char* name : {"public/vit.json.gz", "public/bert.json.gz"}) {
    const Result result = analyzed(name);
    EXPECT_FALSE(result.iterations) << name;
    EXPECT_EQ(result.verdict.bound, Bound::Launches) << name;
    EXPECT_EQ(result.findings.at(0).kind, "capture_graph") << name;
  }
}

}  // namespace
}  // namespace whywait::analysis
