// What the draft infers where a source does not tell, on made-up records. Times are microseconds.
#include "analyzer/import/draft/draft.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class MadeUp {
 public:
  explicit MadeUp(model::Source source) {
    draft.process.identity.source = source;
    draft.device_facts[0].sm_count = 100;
  }

  /// Returns its correlation id.
  Correlation call(const char* api, Time start, Time end, std::int64_t stream = kUnstated) {
    model::Call row{start * 1000, end * 1000, draft.thread(1)};
    if (stream != kUnstated) row.stream = draft.stream(0, 1, stream);
    draft.add_call(row, draft.api(api), ++calls_);
    return calls_;
  }
  void kernel(const char* name, Time start, Time end, std::int64_t stream, Correlation call, std::int64_t context = 1) {
    draft.add_operation({.start = start * 1000,
                         .end = end * 1000,
                         .name = draft.text(name),
                         .stream = draft.stream(0, context, stream),
                         .launch = draft.launch({8, 1, 1, 32, 1, 1, 16, 0, 0}),
                         .flags = call == 0 ? std::uint8_t{model::kFromGraph} : std::uint8_t{0}},
                        call);
  }
  Process finish() {
    Process process = assemble(std::move(draft));
    EXPECT_EQ(broken_invariant(process), "");
    return process;
  }
  /// When the launch of each kernel named "body" was called, or -1.
  std::vector<Time> launches_of_bodies() {
    const Process process = finish();
    std::vector<Time> starts;
    for (const OpId op : process.ops.ids()) {
      const CallId launch = process.ops.call[op];
      if (process.strings[process.ops.name[op]] == "body")
        starts.push_back(launch == kNone ? -1 : process.calls.start[launch] / 1000);
    }
    return starts;
  }

  Draft draft;

 private:
  Correlation calls_ = 0;
};

TEST(GraphBodies, GoToTheLaunchThatTheirStreamHadReached) {
  for (const model::Source source : {model::Source::Native, model::Source::Nsys, model::Source::Kineto}) {
    for (const bool body_leads : {false, true}) {
      MadeUp trace(source);
      for (Time round = 0; round < 3; ++round) {
        const Correlation launch = trace.call("cudaGraphLaunch", 10 * round, 10 * round + 5);
        const Time start = 100 + 1000 * round;
        trace.kernel("own", start + (body_leads ? 800 : 0), start + (body_leads ? 900 : 100), 13, launch);
        trace.kernel("body", start + 200, start + 700, 15, 0);
      }
      EXPECT_THAT(trace.launches_of_bodies(), ElementsAre(0, 10, 20));
    }
  }
}

TEST(GraphBodies, OfTwoStreamsAreKeptApart) {
  MadeUp trace(model::Source::Native);
  trace.call("cudaGraphLaunch", 0, 5, 13);
  trace.call("cudaGraphLaunch", 10, 15, 14);
  for (Time round = 0; round < 2; ++round) {
    trace.kernel("body", 20 + 100 * round, 110 + 100 * round, 15, 0);
    trace.kernel("body", 30 + 100 * round, 120 + 100 * round, 16, 0);
  }
  EXPECT_THAT(trace.launches_of_bodies(), ElementsAre(0, 10, 0, 10));
}

TEST(GraphBodies, DoNotGoToALaunchThatWasOver) {
  MadeUp trace(model::Source::Native);
  trace.call("cudaGraphLaunch", 0, 5, 13);
  trace.call("cudaStreamSynchronize", 10, 200, 13);
  trace.kernel("body", 20, 190, 15, 0);
  trace.kernel("body", 1000, 1100, 15, 0);
  EXPECT_THAT(trace.launches_of_bodies(), ElementsAre(0, -1));
}

TEST(HiddenBarriers, ShowByBlockingStreamsTakingTurns) {
  for (const Time step : {1010, 20}) {
    MadeUp trace(model::Source::Nsys);
    for (Time round = 0; round < 5; ++round) {
      trace.draft.stream_facts[{1, 13 + round}].kind = model::StreamKind::Blocking;
      const Correlation launch = trace.call("cudaLaunchKernel", 20 * round, 20 * round + 5);
      trace.kernel("work", 10 + step * round, 1010 + step * round, 13 + round, launch);
      trace.call("cudaMemPrefetchAsync", 20 * round + 10, 20 * round + 15);
    }
    const Process process = trace.finish();
    const StreamId stream = process.calls.stream.back();
    EXPECT_EQ(stream != kNone && process.streams[stream].kind == model::StreamKind::LegacyDefault, step > 1000);
  }
}

TEST(GreenContexts, ShowInAProfileByFollowingEachOtherAtOnce) {
  for (const Time gap : {3, 130}) {
    MadeUp trace(model::Source::Kineto);
    for (Time round = 0; round < 6; ++round) {
      const Time start = 100 + round * (1000 + gap);
      trace.kernel("work", start, start + 1000, 13 + round % 2, trace.call("cudaLaunchKernel", round, round + 1),
                   1 + round % 2);
    }
    const Process process = trace.finish();
    EXPECT_EQ(process.streams.front().whole_context() == process.streams.back().whole_context(), gap == 3);
  }
}

class RecordedContexts : public TraceTest {};

TEST_F(RecordedContexts, AGreenOneHasItsParentAndItsSms) {
  const Process process =
      read_one(native("INSERT INTO contexts (id, device, parent, sm_count) VALUES (2, 0, 1, 16); UPDATE streams SET "
                      "context = 2 WHERE id = 2"));
  EXPECT_EQ(process.streams.back().parent, process.streams.front().context);
  EXPECT_EQ(process.streams.back().sm_count, 16);
  EXPECT_THAT(process.warnings, IsEmpty());
}

TEST_F(RecordedContexts, AnExportNamesAGreenOneBesideItsParentOrInItsPlace) {
  for (const std::string kernels : {"ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD greenContextId DEFAULT 2;",
                                    "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET contextId = 2;"}) {
    const Process process = read_one(nsys(kernels + R"(
        DELETE FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
        CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO AS
          SELECT 5 processId, 2 contextId, 1 isGreenContext, 1 parentContextId, 16 numMultiprocessors)"));
    EXPECT_EQ(process.streams.back().parent, process.streams.front().context);
    EXPECT_EQ(process.streams.back().sm_count, 16);
    EXPECT_EQ(process.streams.back().priority, -5);
  }
}

}  // namespace
}  // namespace whywait::import::test
