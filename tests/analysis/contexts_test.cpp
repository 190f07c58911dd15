// Simulated programs on several GPUs and green contexts, and with calls that leave no operation.
#include <gmock/gmock.h>

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/program/reader.hpp"
#include "analyzer/analysis/safety/happens_before.hpp"
#include "tests/analysis/programs.hpp"
#include "tests/analysis/shared_traces.hpp"

namespace whywait::testing {
namespace {

using analysis::Cause;
using analysis::Finding;
using analysis::Graph;
using model::ApiKind;
using model::StreamKind;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

StreamId stream_on_second_gpu(SimulatedGpu& gpu) {
  const StreamId stream = gpu.stream();
  gpu.draft().devices.push_back(gpu.draft().devices.front());
  gpu.draft().streams[stream].device = gpu.draft().streams[stream].context = 1;
  return stream;
}

StreamId stream_in_green_context(SimulatedGpu& gpu, Index context) {
  const StreamId stream = gpu.stream();
  gpu.draft().streams[stream].context = context;
  gpu.draft().streams[stream].parent = 0;
  return stream;
}

/// A call that returns just after the operation has ended.
CallId call_until(SimulatedGpu& gpu, ApiKind kind, OpId op, StreamId stream = kNone) {
  const Time length = std::max<Time>(0, gpu.draft().ops.end[op] - gpu.now()) + 2 * kUs;
  return gpu.call(9, kind == ApiKind::Free ? "cudaFree" : "cudaDeviceSynchronize", kind, length, stream);
}

TEST(Contexts, ACallThatNamesNoneIsForTheOneThatItWaitedFor) {
  for (const ApiKind kind : {ApiKind::DeviceSync, ApiKind::Free}) {
    SimulatedGpu gpu;
    const StreamId second = stream_on_second_gpu(gpu);
    const OpId slow = gpu.kernel(1, kStream, "slow", 5 * kMs), quick = gpu.kernel(2, second, "quick", kMs);
    const CallId waits = call_until(gpu, kind, slow), next = call_until(gpu, kind, quick);
    const model::Process process = gpu.finish();
    const Graph graph(process);
    EXPECT_EQ(graph.host.blocker[waits], slow);
    EXPECT_TRUE(kind == ApiKind::Free || graph.host.blocker[next] == quick);
  }
}

TEST(Contexts, AThreadsSyncIsForItsOwnGpuWhereTwoDrainTogether) {
  SimulatedGpu gpu;
  const StreamId second = stream_on_second_gpu(gpu);
  const OpId own = gpu.kernel(1, kStream, "work", kMs);
  gpu.switch_thread(ThreadId(1));
  gpu.kernel(1, second, "work", kMs - SimulatedGpu::kCall + kUs);
  gpu.switch_thread(ThreadId(0));
  const CallId sync = call_until(gpu, ApiKind::DeviceSync, own);
  const model::Process process = gpu.finish();
  EXPECT_EQ(Graph(process).host.blocker[sync], own);
}

TEST(Contexts, AGreenOnesSyncIsForItselfAndItsParentsForAll) {
  SimulatedGpu gpu;
  const StreamId first = stream_in_green_context(gpu, 1), second = stream_in_green_context(gpu, 2);
  const OpId quick = gpu.kernel(1, first, "quick", kMs), slow = gpu.kernel(2, second, "slow", 5 * kMs);
  const CallId green = call_until(gpu, ApiKind::DeviceSync, quick, first);
  const CallId parent = call_until(gpu, ApiKind::DeviceSync, slow, kStream);
  const model::Process process = gpu.finish();
  const Graph graph(process);
  EXPECT_EQ(graph.host.blocker[green], quick);
  EXPECT_EQ(graph.host.blocker[parent], slow);
}

TEST(Contexts, AKernelsWavesAreThoseOfItsGreenOnesSms) {
  SimulatedGpu gpu;
  const StreamId quarter = stream_in_green_context(gpu, 1);
  gpu.draft().streams[quarter].sm_count = SimulatedGpu::kSms / 4;
  gpu.kernel(1, quarter, "one wave of the whole GPU", kMs, 1);
  const model::Process process = gpu.finish();
  EXPECT_EQ(Graph(process).hardware.shape_of(OpId(0)).waves, 4);
}

TEST(Contexts, GreenOnesRunSideBySide) {
  SimulatedGpu gpu;
  const StreamId heavy = stream_in_green_context(gpu, 1), light = stream_in_green_context(gpu, 2);
  gpu.steps(5, [&](int) {
    gpu.kernel(1, heavy, "interior", 4 * kMs, 40);
    gpu.kernel(2, light, "edge", 20 * kUs);
    gpu.download(3, light, 40 * kMiB);
  });
  EXPECT_EQ(on_steps(std::move(gpu)).findings.at(0).kind, "raise_priority");
}

TEST(Contexts, GreenOnesWithSmsOfTheirOwnHoldNothingUp) {
  SimulatedGpu gpu;
  const StreamId heavy = stream_in_green_context(gpu, 1), light = stream_in_green_context(gpu, 2);
  gpu.draft().streams[heavy].sm_count = gpu.draft().streams[light].sm_count = SimulatedGpu::kSms / 2;
  gpu.kernel(1, heavy, "interior", 4 * kMs, 40);
  const OpId late = gpu.kernel(2, light, "edge", 20 * kUs);
  const model::Process process = gpu.finish();
  EXPECT_EQ(Graph(process).waits[late].holder, kNone);
}

TEST(UnseenBarriers, AnyCallOnTheLegacyStreamIsOne) {
  const std::pair<const char*, ApiKind> calls[] = {{"cudaMemPrefetchAsync", ApiKind::Prefetch},
                                                   {"cudaLaunchHostFunc", ApiKind::HostCallback},
                                                   {"cuStreamWriteValue32", ApiKind::HiddenStreamWork},
                                                   {"cudaFreeAsync", ApiKind::PoolFree},
                                                   {"cudaGraphLaunch", ApiKind::GraphLaunch}};
  for (const auto& call : calls) {
    const auto chunk = [&](SimulatedGpu& gpu, StreamId stream, bool) {
      gpu.kernel(1, stream, "work", kMs);
      // The simulation's barrier is an event's record, which then gives way to the call.
      const CallId barrier = gpu.record(2, kStream), named = gpu.call(2, call.first, call.second, kUs, kStream);
      gpu.draft().calls.api[barrier] = gpu.draft().calls.api[named];
    };
    EXPECT_THAT(on_steps(chunks(chunk, StreamKind::Blocking)(false)).findings,
                Contains(AllOf(Field(&Finding::cause, Cause::DefaultStream),
                               Field(&Finding::diagnosis, HasSubstr(call.first)))))
        << call.first;
  }
}

TEST(UnseenBarriers, AFreeThatLeavesTheLegacyStreamStillFollowsItsBuffersUse) {
  const auto chunk = [](SimulatedGpu& gpu, StreamId stream, bool) {
    const model::BufferId buffer = gpu.buffer(1, model::BufferKind::Pool);
    gpu.give(gpu.kernel(1, stream, "work", kMs), {gpu.at(buffer, model::Access::Writes)});
    const CallId barrier = gpu.record(2, kStream), named = gpu.call(2, "cudaFreeAsync", ApiKind::PoolFree, kUs);
    model::Process& draft = gpu.draft();
    draft.calls.api[barrier] = draft.calls.api[named];
    draft.calls.given[barrier] = add_given(draft.buffers, {gpu.at(buffer, model::Access::Writes)});
  };
  EXPECT_THAT(on_steps(chunks(chunk, StreamKind::Blocking)(false)).findings,
              Contains(AllOf(Field(&Finding::cause, Cause::DefaultStream),
                             Field(&Finding::change, HasSubstr("cudaStreamWaitEvent")))));
}

TEST(PoolReuse, ABlockThatAnotherStreamHasYetToFreeIsWaitedFor) {
  SimulatedGpu gpu;
  const StreamId first = gpu.stream(), second = gpu.stream();
  const model::BufferId old = gpu.buffer(1, model::BufferKind::Pool), reused = gpu.buffer(3, model::BufferKind::Pool);
  model::Process& draft = gpu.draft();
  draft.buffers.rows[reused].address = draft.buffers.rows[old].address + kMiB;
  const auto pool_call = [&](const char* api, ApiKind kind, StreamId stream, model::BufferId buffer) {
    const CallId call = gpu.call(3, api, kind, kUs, stream);
    draft.calls.given[call] = add_given(draft.buffers, {gpu.at(buffer, model::Access::Writes)});
  };
  const OpId holder = gpu.kernel(2, first, "holder", kMs);
  pool_call("cudaFreeAsync", ApiKind::PoolFree, first, old);
  pool_call("cudaMallocAsync", ApiKind::PoolAlloc, second, reused);
  const OpId user = gpu.kernel(4, second, "user", kMs);
  draft.ops.start[user] += kMs;
  draft.ops.end[user] += kMs;
  const model::Process process = gpu.finish();
  const Graph graph(process);
  EXPECT_EQ(graph.waits[user].dependency, holder);
  EXPECT_EQ(graph.binding_edge(user).kind, analysis::EdgeKind::Pool);
}

TEST(BeyondTheSample, StreamsAndLaunchesAreCountedInTheWholeTrace) {
  SimulatedGpu gpu;
  for (int launch = 0; launch < 26'000; ++launch) {
    // The simulation is slow with many streams, so they are dealt out afterwards.
    const OpId op = gpu.kernel(1, kStream, "tiny", kUs);
    const StreamId own = gpu.draft().streams.add({.id = 100 + launch, .kind = StreamKind::NonBlocking});
    gpu.draft().ops.stream[op] = gpu.draft().calls.stream.back() = own;
    gpu.host(launch / 4'000 * kUs);
  }
  const analysis::Result result = analysis::analyze(gpu.finish(), {});
  EXPECT_THAT(result.verdict.reasons, Contains(Field(&analysis::Statement::text, HasSubstr("Its 26,000 streams"))));
  EXPECT_THAT(result.findings, Contains(Field(&Finding::diagnosis, HasSubstr("26,000 operations are issued"))));
  EXPECT_EQ(result.findings.at(0).sites.at(0).count, 26'000);
}

TEST(ShortLivedStreams, AreNotTooManyToCheck) {
  SimulatedGpu gpu;
  for (int task = 0; task < 3'000; ++task) {
    const StreamId own = gpu.draft().streams.add({.id = 100 + task, .kind = StreamKind::NonBlocking});
    const OpId op = gpu.kernel(1, kStream, "task", 20 * kUs);
    gpu.draft().ops.stream[op] = gpu.draft().calls.stream.back() = own;
    gpu.sync(2, kStream);
    gpu.draft().calls.stream.back() = own;
  }
  const model::Process process = gpu.finish();
  const Graph graph(process);
  const analysis::Window window = analysis::choose_window(graph, {});
  const analysis::Interval all{0, process.calls.end.back() + 1};
  const analysis::Program program =
      analysis::ProgramReader(graph, window).read({{all, all}}, analysis::Outlook::Expected);
  const analysis::HappensBefore order(program, derive_orderings(program), analysis::Trust::Promises);
  ASSERT_TRUE(order.complete());
  EXPECT_TRUE(order.holds(program.step_of(OpId(100)), program.step_of(OpId(2'999))));
}

class DriverFaults : public analysis::SharedTraces {
 protected:
  DriverFaults() : SharedTraces("faults") {}
};

TEST_F(DriverFaults, GreenContextsKeepHalosFinding) {
  const analysis::Result result = analyzed("simulated/green_contexts.sqlite");
  EXPECT_EQ(result.findings.at(0).kind, "raise_priority");
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST_F(DriverFaults, TheOrderOfLaunchesOnTwoGpusChangesNothing) {
  const Finding first = analyzed("simulated/two_gpus_a.json.gz").findings.at(0);
  const Finding last = analyzed("simulated/two_gpus_b.json.gz").findings.at(0);
  EXPECT_EQ(first.kind, last.kind);
  EXPECT_NEAR(first.gain_ns, last.gain_ns, first.gain_ns / 50.0);
}

TEST_F(DriverFaults, APrefetchOnTheDefaultStreamIsFound) {
  EXPECT_EQ(analyzed("simulated/prefetch_on_default_stream.sqlite").findings.at(0).cause, Cause::DefaultStream);
}

TEST_F(DriverFaults, EachLaunchOfAConditionalGraphHasItsBody) {
  const model::Process process = std::move(import::read_trace(directory_ / "conditional_graph.sqlite").front());
  EXPECT_THAT(process.warnings, IsEmpty());
  const analysis::Order order(process);
  for (const CallId call : process.calls.ids())
    EXPECT_TRUE(process.api_kind(call) != ApiKind::GraphLaunch || order.ops_of(call).size() == 20);
}

}  // namespace
}  // namespace whywait::testing
