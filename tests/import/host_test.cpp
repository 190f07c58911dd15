// What the host's threads did, from each source.
#include "analyzer/import/limits.hpp"
#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

using ::testing::IsSupersetOf;

class RecordedHost : public TraceTest {
 protected:
  Process read(const std::string& changes = "") const { return read_one(native(kNativeSampleRows + changes)); }
};

TEST_F(RecordedHost, HasSamplesAndChildren) {
  const Process process = read();
  EXPECT_THAT(span_lines(process),
              ElementsAre("t6 100-300 x3 running: train", "t6 1000-1400 x5 sleeping in clock_nanosleep: train",
                          "t2 50-50 x1 gil behind t3"));
  EXPECT_EQ(process.host.period, 100);
  EXPECT_EQ(process.host.cpus, 4);
  ASSERT_EQ(process.host.children.size(), 2);
  EXPECT_EQ(process.host.children[0].cpu_ns, 200);
  EXPECT_EQ(process.strings[process.host.children[0].name], "pt_data_worker");
  EXPECT_THAT(process.warnings, IsEmpty());
}

TEST_F(RecordedHost, PutsThreadsThatWereOnlySampledLast) {
  const Process process = read();
  EXPECT_EQ(process.threads.size(), 3);
  EXPECT_EQ(process.traced_threads(), 1);
  EXPECT_EQ(process.threads.front().id, 6);
}

TEST_F(RecordedHost, IsEmptyInATraceWithoutTheTables) {
  const Process process = read("DROP TABLE samples; DROP TABLE children");
  EXPECT_THAT(process.host.spans, IsEmpty());
  EXPECT_EQ(process.host.period, 0);
  EXPECT_EQ(process.threads.size(), 1);
}

TEST_F(RecordedHost, WorksOutAPeriodThatIsNotStated) {
  EXPECT_EQ(read("UPDATE process SET value = -1 WHERE key = 'sample_period_ns'").host.period, 100);
}

TEST_F(RecordedHost, RepairsOddSamples) {
  const Process process = read(R"(INSERT INTO samples (start_ns, duration_ns, count, thread, state) VALUES
      (200, 300, 3, 1, 1), (1100, 0, 1, 1, 1), (1e17, 0, 1, 1, 1), (5, 0, 1, 99, 1), (2000, NULL, 1e15, 1, 77))");
  EXPECT_THAT(span_lines(process), IsSupersetOf({"t6 300-500 x3 running", "t6 2000-2000 x2 blocked"}));
  EXPECT_THAT(process.warnings,
              ElementsAre(HasSubstr("1 record without"), HasSubstr("1 record dated"), HasSubstr("2 host samples")));
}

TEST_F(RecordedHost, MovesWithMomentZero) {
  const Process process = read("UPDATE ranges SET start_ns = -1000; UPDATE samples SET start_ns = -5000 WHERE holder");
  EXPECT_THAT(span_lines(process), ElementsAre(HasSubstr("1100-1300"), HasSubstr("2000-2400")));
  EXPECT_EQ(process.host.children.front().time, 2000);
}

using ExportedHost = TraceTest;

TEST_F(ExportedHost, HasTheSamplesAndOsCallsOfItsProcess) {
  const Process process = read_one(nsys(kNsysSampleRows));
  EXPECT_THAT(span_lines(process), ElementsAre("t6 4000-4100 x2 running: parse < main", "t6 4200-4200 x1 running: main",
                                               "t6 4250-4800 reading in fread: parse", "t6 4900-5000 x2 running: main",
                                               "t6 6000-6000 x1 blocked", "t7 10-9000 lock in pthread_cond_wait"));
  EXPECT_EQ(process.host.period, 100);
  EXPECT_EQ(process.modules.size(), 1);
  EXPECT_EQ(process.traced_threads(), 1);
  EXPECT_THAT(process.warnings, IsEmpty());
}

TEST_F(ExportedHost, MeasuresThePeriodWithoutWildSamples) {
  const std::string wild = "INSERT INTO COMPOSITE_EVENTS (id, start) VALUES (20, 9e18), (21, -9e18)";
  const Process process = read_one(nsys(kNsysSampleRows + wild));
  EXPECT_EQ(process.host.period, 100);
  EXPECT_THAT(process.warnings, ElementsAre(HasSubstr("2 records dated")));
}

class ProfiledHost : public TraceTest {
 protected:
  /// Times are in microseconds.
  void add(const char* category, const std::string& name, int start, int end, int thread = 8) {
    events_ += format(R"({}{{"ph": "X", "cat": "{}", "name": "{}", "pid": 5, "tid": {}, "ts": {}, "dur": {}}})",
                      events_.empty() ? "" : ",", category, name, thread, 1700000000000000 + start, end - start);
  }
  void python(const std::string& name, int start, int end) { add("python_function", name, start, end); }
  Process read() const { return read_one(kineto(events_)); }

  Lines spans() const {
    Lines lines = span_lines(read());
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("t8 "); });
    return lines;
  }

 private:
  std::string events_;
};

TEST_F(ProfiledHost, IsCutByTheInnermostScope) {
  python("a.py(1): step", 10, 50);
  python("<built-in function len>", 12, 14);
  add("cpu_op", "aten::add", 20, 25);
  add("cpu_op", "aten::add", 25, 30);
  add("user_annotation", "mine", 31, 39);
  add("cpu_op", "aten::mul", 60, 70);
  EXPECT_THAT(spans(), ElementsAre("t8 10000-20000 running: step", "t8 20000-30000 running: aten::add < step",
                                   "t8 30000-50000 running: step", "t8 60000-70000 running: aten::mul"));
  EXPECT_EQ(read().traced_threads(), 2);
}

TEST_F(ProfiledHost, KeepsAnAnnotationThatAWithBlockMakes) {
  python("a.py(1): step", 10, 90);
  python("torch/p.py(1): __enter__", 10, 20);
  add("user_annotation", "Optimizer.step#Adam.step", 15, 75);
  add("cuda_runtime", "cudaDeviceSynchronize", 30, 40);
  python("torch/p.py(5): __exit__", 70, 80);
  EXPECT_THAT(spans(), ElementsAre("t8 10000-15000 running: __enter__ < step",
                                   "t8 15000-70000 running: Optimizer.step#Adam.step < step",
                                   "t8 70000-80000 running: __exit__ < step", "t8 80000-90000 running: step"));
  const Process process = read();
  EXPECT_THAT(stack_lines(process, process.calls.end_id() - 1), ElementsAre("Optimizer.step#Adam.step", "step a.py:1"));
  EXPECT_THAT(range_lines(process), Contains("Optimizer.step#Adam.step 15000-75000"));
}

TEST_F(ProfiledHost, TakesStatesFromBuiltInFunctions) {
  int start = 10;
  for (const char* name :
       {"<built-in function sleep>", "<built-in method acquire of _thread.lock object at 0x7f00>",
        "<built-in function print>", "<built-in method read of _io.BufferedReader object at 0x1>",
        "<built-in method read of _io.BytesIO object at 0x1>", "<built-in method poll of select.poll object at 0x2>",
        "<built-in function collect>", "Python GC", "<built-in method item of Tensor object at 0x3>"}) {
    python(name, start, start + 1);
    ++start;
  }
  EXPECT_THAT(spans(), ElementsAre("t8 10000-11000 sleeping in sleep: <built-in function sleep>",
                                   "t8 11000-12000 lock in acquire: <built-in method acquire of _thread.lock object>",
                                   HasSubstr("writing in print"), HasSubstr("reading in read"),
                                   HasSubstr("waiting in poll"), HasSubstr("collecting"), HasSubstr("collecting"),
                                   "t8 18000-19000 running: <built-in method item of Tensor object>"));
}

TEST_F(ProfiledHost, GivesShortSpansAnOuterStackPastTheLimit) {
  constexpr int kDepth = 200, kLeaves = 2000;
  for (int depth = 0; depth < kDepth; ++depth) python(format("a.py({}): outer", depth), 10, 9000 - depth);
  for (int leaf = 0; leaf < kLeaves; ++leaf) python(format("b.py({}): short", leaf), 10 + leaf, 11 + leaf);
  python("b.py(1): long", 5000, 6000);
  const Process process = read();
  std::size_t frames = 0;
  for (const model::Stack& stack : process.stacks) frames += stack.size();
  EXPECT_LT(frames, limits::kSpanFrames + 10);
  EXPECT_THAT(span_lines(process), Contains(HasSubstr("5000000-6000000 running: long < outer")));
}

}  // namespace
}  // namespace whywait::import::test
