// Each simulated program is run slow and fixed. The prediction from the first must match the second's time.
#include <gmock/gmock.h>

#include "tests/analysis/programs.hpp"

namespace whywait::testing {
namespace {

using analysis::Cause;
using analysis::Result;
using model::StreamKind;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Result expect_fix(const SlowAndFixed& program, const std::string& kind, Cause cause, unsigned line, bool conditional) {
  Result slow = on_steps(program(false));
  const Result fixed = on_steps(program(true));
  EXPECT_THAT(fixed.findings, IsEmpty()) << fixed.findings.front().fix;
  EXPECT_LT(slow.replay.error, 0.01);
  if (slow.findings.empty()) ADD_FAILURE() << "no finding";
  if (slow.findings.empty()) return slow;
  const analysis::Finding& first = slow.findings.front();
  EXPECT_EQ(first.kind, kind);
  EXPECT_EQ(first.cause, cause);
  EXPECT_EQ(first.conditional(), conditional);
  EXPECT_EQ(first.sites.at(0).line, line);
  EXPECT_NEAR(first.predicted_ns, fixed.window_ns, 0.05 * fixed.window_ns);
  EXPECT_LE(first.gain_low_ns, slow.window_ns - fixed.window_ns);
  EXPECT_GE(first.gain_high_ns, slow.window_ns - fixed.window_ns);
  EXPECT_EQ(slow.best_ns, conditional ? slow.untraced_ns : first.predicted_ns);
  EXPECT_EQ(analysis::analyze(program(false).finish(), {}).findings.at(0).kind, kind);
  return slow;
}

TEST(Fixes, PinsPageableBuffers) {
  const auto chunk = [](SimulatedGpu& gpu, StreamId stream, bool fixed) {
    gpu.upload(1, stream, 8 * kMiB, fixed);
    gpu.kernel(2, stream, "work", kMs);
  };
  EXPECT_THAT(expect_fix(chunks(chunk), "pin_memory", Cause::PageableCopy, 1, false).findings.at(0).change,
              HasSubstr("cudaMallocHost"));
}

TEST(Fixes, MovesFreesOutOfTheLoop) {
  const auto chunk = [](SimulatedGpu& gpu, StreamId stream, bool fixed) {
    gpu.kernel(1, stream, "work", kMs);
    if (!fixed) gpu.free(2);
  };
  EXPECT_THAT(expect_fix(chunks(chunk), "allocate_once", Cause::Allocation, 2, true).findings.at(0).assumes,
              HasSubstr("does not time the work"));
}

TEST(Fixes, WarmsUpModules) {
  const auto step = [](SimulatedGpu& gpu, StreamId stream, StreamId, bool fixed) {
    if (!fixed) gpu.call(1, "cuModuleLoadData", model::ApiKind::ModuleLoad, 3 * kMs);
    gpu.kernel(2, stream, "work", kMs);
  };
  expect_fix(two_streams(step), "warm_up", Cause::ModuleLoad, 1, false);
}

TEST(Fixes, LeavesTheDefaultStreamButKeepsEachChunksOrder) {
  const auto chunk = [](SimulatedGpu& gpu, StreamId stream, bool fixed) {
    gpu.upload(1, stream, 8 * kMiB);
    gpu.kernel(2, fixed ? stream : SimulatedGpu::kDefaultStream, "work", 400 * kUs);
    gpu.download(3, stream, 8 * kMiB);
  };
  expect_fix(chunks(chunk, StreamKind::Blocking), "leave_default_stream", Cause::DefaultStream, 2, true);
}

TEST(Fixes, ADefaultStreamWaitThatCarriesAnUploadStays) {
  SimulatedGpu gpu;
  const StreamId loader = gpu.stream(StreamKind::Blocking);
  const Result result = on_steps(std::move(gpu.steps(5, [&](int) {
    gpu.upload(1, loader, 20 * kMiB);
    gpu.kernel(2, SimulatedGpu::kDefaultStream, "work", kMs);
  })));
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST(Fixes, IssuesBreadthFirstOnASharedQueue) {
  const auto step = [](SimulatedGpu& gpu, StreamId first, StreamId second, bool fixed) {
    for (int at = 0; at < 6; ++at) gpu.kernel(1, (fixed ? at % 2 : at / 3) == 0 ? first : second, "work", kMs);
  };
  const Result slow = expect_fix(two_streams(step, 1), "separate_queues", Cause::SharedChannel, 1, false);
  EXPECT_NEAR(slow.devices[0].window.held_ns[Cause::SharedChannel], 5 * 2 * kMs, 0.02 * 10 * kMs);
}

TEST(Fixes, PutsTheSmallCopyFirst) {
  const auto step = [](SimulatedGpu& gpu, StreamId loader, StreamId compute, bool fixed) {
    if (!fixed) gpu.upload(1, loader, 40 * kMiB);
    gpu.upload(2, compute, kMiB);
    if (fixed) gpu.upload(1, loader, 40 * kMiB);
    gpu.kernel(3, compute, "work", 2 * kMs);
  };
  expect_fix(two_streams(step), "small_copy_first", Cause::CopyEngine, 2, false);
}

TEST(Fixes, RaisesThePriorityAndLeavesTheExchangesSyncAlone) {
  const SlowAndFixed halo = [](bool fixed) {
    SimulatedGpu gpu;
    const StreamId compute = gpu.stream(), edge = gpu.stream(StreamKind::NonBlocking, fixed ? -1 : 0);
    gpu.steps(5, [&](int) {
      gpu.kernel(1, compute, "interior", kMs, 50);
      gpu.kernel(2, edge, "pack", 5 * kUs);
      gpu.download(3, edge, kMiB / 4);
      gpu.sync(4, edge);
      gpu.host(600 * kUs);
      gpu.upload(5, edge, kMiB / 4);
    });
    return gpu;
  };
  EXPECT_EQ(expect_fix(halo, "raise_priority", Cause::SmCapacity, 2, false).findings.size(), 1);
  EXPECT_THAT(on_steps(halo(true)).verdict.reasons.at(1).text, HasSubstr("higher priority of stream 12"));
}

TEST(Fixes, BatchesTinyCopies) {
  const auto step = [](SimulatedGpu& gpu, StreamId stream, StreamId, bool fixed) {
    for (int piece = 0; piece < (fixed ? 1 : 100); ++piece) gpu.upload(1, stream, fixed ? 6400 : 64);
    gpu.kernel(2, stream, "work", 500 * kUs);
  };
  expect_fix(two_streams(step), "batch_copies", Cause::SmallCopies, 1, true);
}

TEST(Fixes, CapturesShortKernelsInAGraph) {
  const auto step = [](SimulatedGpu& gpu, StreamId stream, StreamId, bool) {
    for (int launch = 0; launch < 200; ++launch) gpu.kernel(1, stream, "tiny", kUs);
  };
  const Result result = on_steps(two_streams(step)(false));
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].cause, Cause::LaunchOverhead);
  EXPECT_GE(result.findings[0].predicted_ns, 5 * 200 * kUs);
  EXPECT_LT(result.findings[0].predicted_ns, result.window_ns / 2);
  EXPECT_EQ(result.verdict.bound, analysis::Bound::Launches);
}

TEST(Fixes, DropsASyncOrAPollingLoopConditionally) {
  for (const bool polls : {false, true}) {
    const auto step = [&](SimulatedGpu& gpu, StreamId stream, StreamId, bool fixed) {
      for (int batch = 0; batch < 4; ++batch) {
        gpu.host(kMs);
        gpu.kernel(1, stream, "work", kMs, 4);
        if (!fixed) polls ? gpu.poll(2, stream) : gpu.sync(2, stream);
      }
    };
    EXPECT_THAT(expect_fix(two_streams(step), "drop_sync", Cause::HostSync, 2, true).findings.at(0).assumes,
                Not(IsEmpty()));
  }
}

TEST(Fixes, GivesCopiesTheirOwnStreams) {
  const SlowAndFixed program = [](bool fixed) {
    SimulatedGpu gpu;
    const StreamId compute = gpu.stream(), up = fixed ? gpu.stream() : compute, down = fixed ? gpu.stream() : compute;
    gpu.steps(5, [&](int) {
      for (int chunk = 0; chunk < 6; ++chunk) {
        gpu.upload(1, up, 16 * kMiB);
        if (fixed) gpu.wait(2, compute, gpu.record(2, up));
        gpu.kernel(3, compute, "work", kMs, 8);
        if (fixed) gpu.wait(4, down, gpu.record(4, compute));
        gpu.download(1, down, 16 * kMiB);
      }
    });
    return gpu;
  };
  expect_fix(program, "copy_streams", Cause::StreamOrder, 1, true);
}

TEST(Fixes, NarrowsAWaitToTheUploadThatIsNeeded) {
  const auto step = [](SimulatedGpu& gpu, StreamId loader, StreamId compute, bool fixed) {
    gpu.upload(1, loader, 4 * kMiB);
    CallId event = fixed ? gpu.record(2, loader) : kNone;
    gpu.upload(3, loader, 40 * kMiB);
    if (!fixed) event = gpu.record(2, loader);
    gpu.wait(4, compute, event);
    gpu.kernel(5, compute, "work", 2 * kMs);
  };
  expect_fix(two_streams(step), "narrow_wait", Cause::EventWait, 4, true);
}

TEST(Fixes, MovesAPrefetchersWaitAheadOfBothItsUploads) {
  const SlowAndFixed program = [](bool fixed) {
    SimulatedGpu gpu;
    const StreamId loader = gpu.stream(), compute = gpu.stream();
    const auto preload = [&] {
      for (int tensor = 0; tensor < 2; ++tensor) gpu.upload(1, loader, 16 * kMiB);
    };
    preload();
    for (int step = 0; step < 8; ++step) {
      const Time start = gpu.now();
      if (!fixed) preload();
      gpu.wait(2, compute, gpu.record(2, loader));
      if (fixed) preload();
      gpu.kernel(3, compute, "train", 2 * kMs, 8);
      gpu.sync(4, compute);
      gpu.range("step", start);
    }
    return gpu;
  };
  expect_fix(program, "narrow_wait", Cause::EventWait, 2, true);
}

TEST(Fixes, KnowsAPrefetcherByItsBuffersInATraceThatBeginsInItsLoop) {
  const auto narrows = [](int rounds_ahead) {
    SimulatedGpu gpu;
    const StreamId loader = gpu.stream(), compute = gpu.stream();
    const model::BufferId host = gpu.buffer(1, model::BufferKind::Pinned), batches[] = {gpu.buffer(1), gpu.buffer(1)};
    for (int step = 0; step < 8; ++step) {
      const Time start = gpu.now();
      gpu.copy(2, loader, batches[(step + rounds_ahead) % 2], host);
      gpu.wait(3, compute, gpu.record(3, loader));
      gpu.give(gpu.kernel(4, compute, "train", 2 * kMs, 8), {gpu.at(batches[step % 2], model::Access::Reads)});
      gpu.sync(5, compute);
      gpu.range("step", start);
    }
    return std::ranges::count(on_steps(std::move(gpu)).findings, "narrow_wait", &analysis::Finding::kind);
  };
  EXPECT_EQ(narrows(1), 1);
  EXPECT_EQ(narrows(0), 0);
}

TEST(Fixes, FindsCausesThatGainOnlyTogether) {
  const auto chunk = [](SimulatedGpu& gpu, StreamId stream, bool fixed) {
    gpu.kernel(1, stream, "work", 2 * kMs);
    if (fixed) return;
    gpu.kernel(2, SimulatedGpu::kDefaultStream, "count", 2 * kUs);
    gpu.free(3);
  };
  const Result slow = on_steps(chunks(chunk, StreamKind::Blocking)(false)),
               fixed = on_steps(chunks(chunk, StreamKind::Blocking)(true));
  ASSERT_EQ(slow.findings.size(), 2);
  EXPECT_THAT((std::array{slow.findings[0].cause, slow.findings[1].cause}),
              ::testing::UnorderedElementsAre(Cause::DefaultStream, Cause::Allocation));
  EXPECT_EQ(slow.findings[0].number, slow.findings[1].number);
  EXPECT_NEAR(slow.best_conditional_ns, fixed.window_ns, 0.02 * fixed.window_ns);
}

}  // namespace
}  // namespace whywait::testing
