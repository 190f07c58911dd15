// What findings on simulated programs say of their safety, and the code that they print.
#include <gmock/gmock.h>

#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

using analysis::Finding;
using analysis::LostOrdering;
using analysis::Result;
using analysis::Safety;
using model::Dialect;
using model::Library;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

SimulatedGpu on_one_stream(const std::function<void(SimulatedGpu&, StreamId, int step)>& body) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(6, [&](int step) { body(gpu, stream, step); });
  return gpu;
}

SimulatedGpu written_in(Dialect dialect, SimulatedGpu gpu) {
  for (model::Site& site : gpu.draft().sites) site.dialect = dialect;
  return gpu;
}

SimulatedGpu with_line_in(Library library, int line, SimulatedGpu gpu) {
  gpu.draft().sites.at(line).made_by = library;
  return gpu;
}

SimulatedGpu pageable_uploads() {
  return on_one_stream([](SimulatedGpu& gpu, StreamId stream, int) {
    for (int batch = 0; batch < 4; ++batch) {
      gpu.host(kMs);
      gpu.upload(1, stream, 16 * kMiB, false);
      gpu.kernel(2, stream, "work", 10 * kUs);
    }
  });
}

SimulatedGpu downloads_between_kernels() {
  return on_one_stream([](SimulatedGpu& gpu, StreamId stream, int) {
    for (int batch = 0; batch < 6; ++batch) {
      gpu.kernel(1, stream, "work", kMs, 4);
      gpu.download(2, stream, 16 * kMiB);
    }
  });
}

SimulatedGpu short_kernels(Time host_work, const std::function<void(SimulatedGpu&, StreamId, int step)>& between = {}) {
  return on_one_stream([=](SimulatedGpu& gpu, StreamId stream, int step) {
    for (int launch = 0; launch < 100; ++launch) {
      gpu.host(host_work);
      gpu.kernel(1, stream, "tiny", kUs);
      if (between && launch % 5 == 2) between(gpu, stream, step);
    }
  });
}

auto dismissed_because(const std::string& reason) {
  return Contains(Field(&analysis::Dismissed::reason, HasSubstr(reason)));
}

TEST(Safety, PinningIsOfferedWithAWaitAndWithoutOneOnlyAsUnchecked) {
  const Result result = on_steps(pageable_uploads());
  ASSERT_EQ(result.findings.size(), 2);
  const Finding &without_wait = result.findings[0], &with_wait = result.findings[1];
  EXPECT_EQ(with_wait.safety, Safety::KeepsOrder);
  EXPECT_THAT(with_wait.change, HasSubstr("// After app.cu:1:\ncudaStreamSynchronize(stream);"));
  EXPECT_EQ(result.best_ns, with_wait.predicted_ns);
  EXPECT_EQ(without_wait.safety, Safety::Unchecked);
  EXPECT_THAT(without_wait.lost,
              Contains(LostOrdering{"16.0 MiB upload (app.cu:1)", "the host code after cudaMemcpyAsync (app.cu:1)"}));
  EXPECT_EQ(without_wait.instead_of, std::vector{with_wait.number});
}

/// Each batch is made on a blocking stream and used on the default stream.
SimulatedGpu handed_over_by_the_default_stream(int producers) {
  SimulatedGpu gpu;
  std::vector<StreamId> streams(producers);
  for (StreamId& stream : streams) stream = gpu.stream(model::StreamKind::Blocking);
  gpu.steps(5, [&](int) {
    for (int batch = 0; batch < 4; ++batch) {
      gpu.kernel(1, streams[batch % producers], "produce", kMs);
      gpu.kernel(2, SimulatedGpu::kDefaultStream, "consume", 200 * kUs);
    }
  });
  return gpu;
}

TEST(Safety, OneProducerAndItsConsumerOnTheDefaultStreamAreLeftAlone) {
  EXPECT_THAT(on_steps(handed_over_by_the_default_stream(1)).findings, IsEmpty());
}

TEST(Safety, LeavingTheDefaultStreamKeepsAnEventAndNamesWhatItLoses) {
  for (const auto& [library, code] : {std::pair(Library::None, "cudaStreamWaitEvent(side, produced, 0)"),
                                      std::pair(Library::Cublas, "cublasSetStream(handle, side)"),
                                      std::pair(Library::Math, "cudaStreamWaitEvent(cudaStreamLegacy, produced, 0)")}) {
    const Finding finding = on_steps(with_line_in(library, 2, handed_over_by_the_default_stream(4))).findings.at(0);
    EXPECT_EQ(finding.safety, Safety::Unchecked);
    EXPECT_THAT(finding.change, HasSubstr(code));
    EXPECT_THAT(finding.assumes, HasSubstr("consume (app.cu:2) and the next produce (app.cu:1)"));
    EXPECT_THAT(finding.assumes, Not(HasSubstr("produce (app.cu:1) and the next consume")));
  }
}

TEST(Safety, AnIterationsLastWaitIsDismissedWithItsReason) {
  const Result result = on_steps(on_one_stream([](SimulatedGpu& gpu, StreamId stream, int) {
    gpu.kernel(1, stream, "sweep", kMs);
    gpu.sync(2, stream);
    gpu.host(kMs);
  }));
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.dismissed, dismissed_because("(app.cu:2) is the iteration's last wait"));
}

TEST(Snippets, ADownloadGetsItsOwnDirectionAndTheEventThatFreesItsBuffer) {
  EXPECT_THAT(
      on_steps(downloads_between_kernels()).findings.at(0).change,
      AllOf(HasSubstr("cudaMemcpyAsync(host, outputs[turn % 2], bytes, cudaMemcpyDeviceToHost, download_stream)"),
            HasSubstr("cudaStreamWaitEvent(download_stream, computed, 0)"),
            HasSubstr("cudaStreamWaitEvent(stream, downloaded[(turn + 1) % 2], 0)"), Not(HasSubstr("upload"))));
}

TEST(Snippets, AreInTheCallersApi) {
  for (const auto& [dialect, code] :
       {std::pair(Dialect::PyTorch, ".pin_memory()"), std::pair(Dialect::CuPy, "cupyx.empty_like_pinned"),
        std::pair(Dialect::Numba, "cuda.pinned_array_like")})
    EXPECT_THAT(on_steps(written_in(dialect, pageable_uploads())).findings.at(0).change, HasSubstr(code));
}

TEST(Snippets, AFrameworksWaitIsOnTheStreamThatTheCallNamesNotTheCurrentOne) {
  SimulatedGpu gpu;
  const StreamId loader = gpu.stream(), compute = gpu.stream();
  gpu.steps(5, [&](int) {
    for (int batch = 0; batch < 4; ++batch) {
      gpu.wait(1, loader, gpu.record(1, compute));
      gpu.upload(2, loader, 20 * kMiB);
      gpu.wait(3, compute, gpu.record(3, loader));
      gpu.kernel(4, compute, "train", kMs);
    }
  });
  EXPECT_THAT(
      on_steps(written_in(Dialect::PyTorch, std::move(gpu))).findings.at(0).change,
      AllOf(HasSubstr("# `stream` is the stream of app.cu:2.\nstream.wait_event("), Not(HasSubstr("current_stream"))));
}

TEST(Snippets, AnUploadAndADownloadGetABufferEach) {
  const auto round_trip = [](SimulatedGpu& gpu, StreamId stream, int) {
    gpu.upload(1, stream, 16 * kMiB, false);
    gpu.kernel(2, stream, "work", kMs);
    gpu.download(3, stream, 16 * kMiB, false);
  };
  SimulatedGpu without_stacks = on_one_stream(round_trip);
  std::fill(without_stacks.draft().calls.stack.begin(), without_stacks.draft().calls.stack.end(), kNone);
  EXPECT_THAT(on_steps(std::move(without_stacks)).findings.at(0).change,
              AllOf(HasSubstr("upload:\ncudaMallocHost(&source"), HasSubstr("download:\ncudaMallocHost(&destination")));
}

TEST(Snippets, ACallerWithNoSwitchGetsNoFinding) {
  EXPECT_THAT(on_steps(written_in(Dialect::Jax, pageable_uploads())).findings, IsEmpty());
  for (const Library library : {Library::Mpi, Library::Nccl, Library::Math, Library::Other})
    EXPECT_THAT(on_steps(with_line_in(library, 1, pageable_uploads())).findings, IsEmpty());
}

TEST(Snippets, AProcessGroupsStreamIsRaisedByItsOption) {
  SimulatedGpu gpu;
  const StreamId compute = gpu.stream(), network = gpu.stream();
  gpu.steps(5, [&](int) {
    gpu.kernel(1, compute, "backward", kMs, 50);
    gpu.kernel(2, network, "ncclAllReduce", 600 * kUs);
  });
  const Finding finding = on_steps(written_in(Dialect::PyTorch, std::move(gpu))).findings.at(0);
  EXPECT_THAT(finding.fix, HasSubstr("is_high_priority_stream"));
  EXPECT_THAT(finding.change, AllOf(HasSubstr("is_high_priority_stream = True"), Not(HasSubstr("torch.cuda.Stream"))));
}

TEST(Snippets, CopyQueuesHaveTheirOwnVariable) {
  SimulatedGpu gpu(2, 1);
  gpu.draft().devices[0].compute_major = 9;
  const StreamId slow = gpu.stream(), ready = gpu.stream();
  const Result result = on_steps(std::move(gpu.steps(5, [&](int) {
    gpu.kernel(1, slow, "work", 2 * kMs);
    gpu.download(2, slow, kMiB);
    gpu.download(3, ready, 40 * kMiB);
  })));
  EXPECT_THAT(result.findings, Contains(Field(&Finding::change, "export CUDA_DEVICE_MAX_COPY_CONNECTIONS=32")));
}

TEST(Graphs, AreUncheckedBecauseTheyFreezeArguments) {
  const Finding finding = on_steps(short_kernels(0)).findings.at(0);
  EXPECT_EQ(finding.safety, Safety::Unchecked);
  EXPECT_THAT(finding.assumes, HasSubstr("passed by value"));
}

TEST(Graphs, DoNotSpanAWaitForAResult) {
  const auto wait = [](SimulatedGpu& gpu, StreamId stream, int) { gpu.sync(3, stream); };
  const Result result = on_steps(with_line_in(Library::Other, 3, short_kernels(0, wait)));
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.dismissed,
              dismissed_because("cannot span a wait for a result, as in cudaStreamSynchronize (app.cu:3)"));
}

TEST(Graphs, DoNotFreezeAGridThatChanges) {
  const Result result = on_steps(short_kernels(
      0, [](SimulatedGpu& gpu, StreamId stream, int step) { gpu.kernel(2, stream, "expert", kUs, 1 + step); }));
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_THAT(result.dismissed, dismissed_because("those of expert (app.cu:2) change"));
}

TEST(Graphs, GainHasNoCliffInTheHostsTimePerLaunch) {
  for (const auto& [dialect, longest] : {std::pair(Dialect::Cuda, 70 * kUs), std::pair(Dialect::PyTorch, 700 * kUs)}) {
    std::vector<double> gains;
    for (Time host_work = longest / 10; host_work <= longest; host_work += host_work / 10) {
      const Result result = on_steps(written_in(dialect, short_kernels(host_work)));
      gains.push_back(1 - static_cast<double>(result.best_conditional_ns) / static_cast<double>(result.untraced_ns));
    }
    EXPECT_GT(gains.front(), 0.8);
    EXPECT_EQ(gains.back(), 0);
    // The last step down includes the least gain that a finding needs.
    for (std::size_t at = 1; at < gains.size(); ++at) EXPECT_NEAR(gains[at], gains[at - 1], 0.17) << at;
  }
}

TEST(HeldOutError, IsSmallForALoopThatRepeatsAndLargeForOneThatSlowsDown) {
  const auto replay_with = [](Time later_length) {
    return on_steps(on_one_stream([=](SimulatedGpu& gpu, StreamId stream, int step) {
             gpu.kernel(1, stream, "work", step < 3 ? kMs : later_length);
           }))
        .replay;
  };
  EXPECT_LT(replay_with(kMs).held_out_error.value(), 0.01);
  EXPECT_NEAR(replay_with(2 * kMs).held_out_error.value(), 0.5, 0.02);
  EXPECT_LT(replay_with(2 * kMs).error, 0.01);
}

}  // namespace
}  // namespace whywait::testing
