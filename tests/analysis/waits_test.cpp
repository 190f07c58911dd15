// Where time goes in simulated programs whose answer is known by construction.
#include <gmock/gmock.h>

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {
namespace {

using analysis::Cause;
using analysis::Pairing;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr Time kMibCopy = 20 * kMiB / 20 + 2 * kUs;  // Of 20 MiB, pinned.

analysis::DeviceResult device_of(SimulatedGpu& gpu) { return analysis::analyze(gpu.finish(), {}).devices.at(0); }

TEST(Stalls, ACopyInTheKernelsOwnStreamIsCopying) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.upload(1, stream, 20 * kMiB);
  gpu.kernel(2, stream, "work", kMs);
  gpu.download(3, stream, 20 * kMiB);
  EXPECT_EQ(device_of(gpu).window.stalls_ns[Cause::Copying], 2 * kMibCopy);
}

TEST(Stalls, AnEventIsChargedOnlyOnceTheKernelHasBeenIssued) {
  SimulatedGpu gpu;
  const StreamId loader = gpu.stream(), compute = gpu.stream();
  gpu.kernel(1, compute, "first", 10 * kUs);
  gpu.host(500 * kUs);
  gpu.upload(2, loader, 20 * kMiB);
  gpu.wait(3, compute, gpu.record(3, loader));
  gpu.kernel(4, compute, "second", kMs);
  const auto device = device_of(gpu);
  EXPECT_NEAR(device.window.stalls_ns[Cause::EventWait], kMibCopy, 10 * kUs);
  EXPECT_NEAR(device.window.stalls_ns[Cause::HostWork], 500 * kUs, 20 * kUs);
  EXPECT_EQ(device.worst_stalls.at(0).waiter, "second (app.cu:4)");
  EXPECT_THAT(device.worst_stalls.at(0).waited_for, HasSubstr("20.0 MiB upload (app.cu:2)"));
}

TEST(Stalls, OnlyBlockingStreamsWaitForTheDefaultStream) {
  for (const auto kind : {model::StreamKind::Blocking, model::StreamKind::NonBlocking}) {
    SimulatedGpu gpu;
    gpu.upload(1, SimulatedGpu::kDefaultStream, 20 * kMiB);
    gpu.kernel(2, gpu.stream(kind), "work", 2 * kMs);
    EXPECT_NEAR(device_of(gpu).window.stalls_ns[Cause::DefaultStream],
                kind == model::StreamKind::Blocking ? kMibCopy : 0, 10 * kUs);
  }
}

TEST(Stalls, ADelayWithNoReasonIsUnknownAndAnchored) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.kernel(1, stream, "first", kMs);
  const OpId late = gpu.kernel(2, stream, "second", kMs);
  gpu.draft().ops.start[late] += 2 * kMs;
  gpu.draft().ops.end[late] += 2 * kMs;
  const auto result = analysis::analyze(gpu.finish(), {});
  EXPECT_EQ(result.devices[0].window.stalls_ns[Cause::Unknown], 2 * kMs + SimulatedGpu::kDispatch);
  EXPECT_NEAR(result.replay.anchored, 0.5, 0.01);
}

TEST(Stalls, AWaitWithNoLinkIsInferredFromTiming) {
  SimulatedGpu gpu;
  const StreamId loader = gpu.stream(), compute = gpu.stream();
  gpu.upload(1, loader, 20 * kMiB);
  gpu.wait(2, compute, gpu.record(2, loader));
  gpu.draft().calls.record.back() = kNone;
  gpu.kernel(3, compute, "work", kMs);
  const auto result = analysis::analyze(gpu.finish(), {});
  EXPECT_NEAR(result.devices[0].window.stalls_ns[Cause::EventWait], kMibCopy, 10 * kUs);
  EXPECT_THAT(result.limits, Contains(HasSubstr("inferred")));
}

TEST(Stalls, ASlowLaunchThatHoldsALoadRecordIsAllLoading) {
  SimulatedGpu gpu;
  gpu.steps(5, [&](int) {
    const OpId op = gpu.kernel(1, SimulatedGpu::kDefaultStream, "work", kMs);
    gpu.draft().calls.start.back() -= 300 * kUs;
    const Time start = gpu.draft().calls.start[gpu.draft().ops.call[op]];
    gpu.draft().overheads.push_back({start + kUs, start + 11 * kUs, ThreadId(0), model::OverheadKind::ModuleLoad});
    gpu.sync(2, SimulatedGpu::kDefaultStream);
    gpu.host(400 * kUs);
  });
  EXPECT_EQ(device_of(gpu).window.stalls_ns[Cause::ModuleLoad], 5 * (300 * kUs + SimulatedGpu::kCall));
}

TEST(Holds, AKernelBehindAFullGpuIsHeldButNoStall) {
  SimulatedGpu gpu;
  gpu.kernel(1, gpu.stream(), "interior", kMs, 40);
  gpu.kernel(2, gpu.stream(), "pack", 10 * kUs);
  const auto device = device_of(gpu);
  EXPECT_NEAR(device.window.held_ns[Cause::SmCapacity], kMs, 5 * kUs);
  EXPECT_EQ(device.window.stalls_ns[Cause::SmCapacity], 0);
}

TEST(Holds, SmsThatWereIdleForMostOfAWaitDoNotExplainIt) {
  SimulatedGpu gpu;
  const OpId late = gpu.kernel(1, gpu.stream(), "late", 10 * kUs);
  gpu.host(50 * kMs);
  const OpId full = gpu.kernel(2, gpu.stream(), "full", kMs, 40);
  gpu.draft().ops.start[late] = gpu.draft().ops.end[full] + kUs;
  gpu.draft().ops.end[late] = gpu.draft().ops.start[late] + 10 * kUs;
  EXPECT_EQ(device_of(gpu).window.held_ns[Cause::SmCapacity], 0);
}

TEST(Overlap, OneEngineCannotOverlapTheDirections) {
  for (const int engines : {1, 2}) {
    SimulatedGpu gpu(engines);
    gpu.upload(1, gpu.stream(), 20 * kMiB);
    gpu.download(2, gpu.stream(), 20 * kMiB);
    const auto device = device_of(gpu);
    const analysis::Overlap& overlap = device.window.overlap[Pairing::H2dD2h];
    EXPECT_NEAR(overlap.achieved.value(), engines - 1, 0.01);
    EXPECT_NEAR(overlap.possible.value(), engines - 1, 0.01);
    EXPECT_EQ(overlap.limited_by, engines == 1 ? "one copy engine" : "");
    EXPECT_EQ(device.window.overlap[Pairing::CollectiveCompute].achieved, std::nullopt);
    EXPECT_NEAR(device.window.h2d.engine_rate.value(), 20e9, 0.1e9);
  }
}

TEST(Overlap, KernelsThatFillTheSmsCannotOverlap) {
  for (const int waves : {0, 8}) {
    SimulatedGpu gpu;
    const StreamId stream = gpu.stream();
    for (int launch = 0; launch < 2; ++launch) gpu.kernel(1, stream, "work", kMs, waves);
    EXPECT_EQ(device_of(gpu).window.overlap[Pairing::ComputeCompute].possible, waves == 0 ? 1 : 0);
  }
}

TEST(Threads, AMainThreadThatWaitsForAnotherFollowsIt) {
  const auto program = [](bool pinned) {
    SimulatedGpu gpu;
    const StreamId stream = gpu.stream();
    gpu.steps(5, [&](int) {
      gpu.kernel(1, stream, "forward", 100 * kUs);
      gpu.host(150 * kUs);
      gpu.switch_thread(ThreadId(1));
      gpu.upload(2, stream, 20 * kMiB, pinned);
      gpu.kernel(3, stream, "backward", 100 * kUs);
      gpu.host(60 * kUs);
      gpu.switch_thread(ThreadId(0));
      gpu.kernel(4, stream, "update", 100 * kUs);
    });
    return analysis::analyze(gpu.finish(), {{"step"}});
  };
  EXPECT_NEAR(program(false).best_ns, program(true).window_ns, 0.02 * program(true).window_ns);
}

TEST(Untraced, TakesTheMeasuredCostOutOfALaunchBoundLoop) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(4, [&](int) {
    for (int launch = 0; launch < 500; ++launch) gpu.kernel(1, stream, "tiny", 200);
  });
  gpu.draft().tracer_cost = {.launch_ns = SimulatedGpu::kCall / 4};
  const auto result = analysis::analyze(gpu.finish(), {{"step"}});
  EXPECT_NEAR(result.untraced_ns, 0.75 * result.window_ns, 0.01 * result.window_ns);
}

TEST(Unfinished, IsNamed) {
  SimulatedGpu gpu;
  const OpId hung = gpu.kernel(7, gpu.stream(), "void spin<int>(int*)", kMs);
  gpu.draft().ops.flags[hung] |= model::kUnfinished;
  EXPECT_THAT(analysis::analyze(gpu.finish(), {}).warnings, Contains("spin (app.cu:7) never ended."));
}

TEST(Unfinished, ForSecondsIsTheVerdict) {
  SimulatedGpu gpu;
  const OpId hung = gpu.kernel(7, gpu.stream(), "spin", 5000 * kMs);
  gpu.draft().ops.flags[hung] |= model::kUnfinished;
  EXPECT_THAT(analysis::analyze(gpu.finish(), {}).verdict.text(), HasSubstr("Stuck: spin (app.cu:7)"));
}

TEST(Unfinished, BehindSecondsOfWorkThatEndedIsNotStuck) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  for (int step = 0; step < 200; ++step) gpu.kernel(6, stream, "step", 15 * kMs);
  const OpId last = gpu.kernel(7, stream, "step", 10 * kMs);
  gpu.draft().ops.flags[last] |= model::kUnfinished;
  EXPECT_FALSE(analysis::analyze(gpu.finish(), {}).verdict.is_stuck());
}

TEST(Unfinished, BesideWorkThatGoesOnIsNotStuck) {
  SimulatedGpu gpu;
  const OpId persistent = gpu.kernel(7, gpu.stream(), "serve", 3100 * kMs);
  gpu.draft().ops.flags[persistent] |= model::kUnfinished;
  const StreamId stream = gpu.stream();
  for (int step = 0; step < 200; ++step) gpu.kernel(8, stream, "step", 15 * kMs);
  EXPECT_FALSE(analysis::analyze(gpu.finish(), {}).verdict.is_stuck());
}

TEST(Explain, FollowsASyncToWhatItWaitedFor) {
  SimulatedGpu gpu;
  const StreamId first = gpu.stream(), second = gpu.stream();
  gpu.kernel(1, first, "produce", kMs);
  gpu.sync(2, first);
  gpu.host(kMs);
  gpu.kernel(3, second, "consume", kMs);
  const model::Process process = gpu.finish();
  for (const char* what : {"consume", "cons", "app.cu:3", "src/app.cu:2", "stream 12", "12", "op1"}) {
    const auto explanation = analysis::explain(process, {}, what);
    ASSERT_TRUE(explanation) << what;
    std::string told;
    for (const analysis::Link& link : explanation->links) told += link.text + "|";
    EXPECT_THAT(told,
                ::testing::ContainsRegex("host work.*cudaStreamSynchronize \\(app.cu:2\\).*produce \\(app.cu:1\\) ran"))
        << what;
  }
  for (const char* what : {"absent", "pp.cu:3", "app.cu:50", "stream 99", "op2"})
    EXPECT_FALSE(analysis::explain(process, {}, what)) << what;
}

TEST(Explain, FoldsStreamOrderAndKeepsTheWaitBehindIt) {
  SimulatedGpu gpu;
  const StreamId stream = gpu.stream();
  gpu.steps(3, [&](int) {
    gpu.kernel(1, stream, "first", 10 * kUs);
    gpu.call(2, "cudaMalloc", model::ApiKind::Alloc, 3 * kMs);
    for (int launch = 0; launch < 200; ++launch) {
      gpu.kernel(3, stream, format("layer{}", launch), 20 * kUs);
      if (launch % 5 == 0) gpu.sync(4, stream);
    }
  });
  const auto links = analysis::explain(gpu.finish(), {{"step"}}, "layer199").value().links;
  EXPECT_LE(links.size(), 5);
  EXPECT_THAT(links, Contains(::testing::Field(&analysis::Link::text, HasSubstr("shorter links"))));
  EXPECT_THAT(links, Contains(::testing::Field(&analysis::Link::text, HasSubstr("cudaMalloc (app.cu:2)"))));
}

TEST(Names, KernelsAreShortened) {
  EXPECT_EQ(analysis::short_kernel_name("void at::native::(anonymous namespace)::add<4, at::F<float>>(int, float*)"),
            "add");
  EXPECT_EQ(analysis::short_kernel_name("void cutlass::Kernel2<cutlass_80_gemm>(cutlass_80_gemm::Params)"),
            "cutlass_80_gemm");
  EXPECT_EQ(analysis::short_kernel_name("</script>"), "</script>");
}

TEST(Input, AProcessWithNoOperationsIsRefused) {
  EXPECT_THROW(analysis::analyze(SimulatedGpu().finish(), {}), model::InputError);
}

TEST(Waits, StreamsHeldBySomethingUnrecordedAreNotSaidToRunFreely) {
  SimulatedGpu gpu;
  const StreamId first = gpu.stream(), second = gpu.stream();
  gpu.steps(5, [&](int) {
    gpu.kernel(1, first, "one", kMs);
    const OpId late = gpu.kernel(2, second, "other", 3 * kMs);
    gpu.draft().ops.start[late] += 2 * kMs;
  });
  const analysis::Verdict verdict = analysis::analyze(gpu.finish(), {{"step"}}).verdict;
  EXPECT_EQ(verdict.bound, analysis::Bound::Unknown);
  EXPECT_THAT(verdict.text(), HasSubstr("other (app.cu:2) waiting for something not in the trace"));
}

TEST(Waits, ASyncThatRacesAnotherThreadsLaunchCoversWhatEndedBeforeItReturned) {
  for (const bool launch_won : {false, true}) {
    SimulatedGpu gpu;
    const StreamId stream = gpu.stream();
    const OpId own = gpu.kernel(1, stream, "own", kMs);
    const auto sync = [&] { return gpu.call(2, "cudaStreamSynchronize", model::ApiKind::StreamSync, kUs, stream); };
    // Whichever call began first is the one that loses.
    CallId call = launch_won ? sync() : kNone;
    gpu.switch_thread(ThreadId(1));
    const OpId other = gpu.kernel(3, stream, "other", kMs);
    gpu.switch_thread(ThreadId(0));
    if (!launch_won) call = sync();
    gpu.draft().calls.end[call] = gpu.draft().ops.end[launch_won ? other : own] + kUs;
    const model::Process process = gpu.finish();
    EXPECT_EQ(analysis::Graph(process).host.blocker[call], launch_won ? other : own);
  }
}

TEST(Waits, ASyncCoversNothingAfterTheEventThatItsStreamWaitedFor) {
  SimulatedGpu gpu;
  const StreamId waiting = gpu.stream(), other = gpu.stream();
  const OpId awaited = gpu.kernel(1, other, "before", kMs);
  gpu.wait(2, waiting, gpu.record(3, other));
  gpu.kernel(4, other, "after", 2 * kUs);
  gpu.sync(5, waiting);
  const model::Process process = gpu.finish();
  EXPECT_EQ(analysis::Graph(process).host.blocker.back(), awaited);
}

TEST(Sketch, TellsAStreamOfShortKernelsFromABusyOne) {
  using Cell = analysis::Sketch::Cell;
  for (const auto& [length, expected] : {std::pair(kUs, Cell::Sparse), std::pair(20 * kUs, Cell::Kernel)}) {
    SimulatedGpu gpu;
    const StreamId stream = gpu.stream();
    gpu.steps(3, [&, kernel_length = length](int) {
      for (int launch = 0; launch < 600; ++launch) gpu.kernel(1, stream, "short", kernel_length);
    });
    EXPECT_EQ(analysis::analyze(gpu.finish(), {{"step"}}).sketch.lanes.back().cells.at(30), expected);
  }
}

}  // namespace
}  // namespace whywait::testing
