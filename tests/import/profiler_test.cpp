// What a PyTorch profiler trace tells of the profiler's own cost.
#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

using model::Interval;
using model::Time;

class ProfilersCost : public TraceTest {
 protected:
  /// Times are in nanoseconds. The fixture's own events are on another thread, and its operator lasts 200.
  void add(const char* category, const std::string& name, Time start, Time end) {
    events_ += format(R"({}{{"ph": "X", "cat": "{}", "name": "{}", "pid": 5, "tid": 8, "ts": {}e-3, "dur": {}e-3}})",
                      events_.empty() ? "" : ",", category, name, 1'700'000'000'000'000'000 + start, end - start);
  }

  /// Each has two children, with work between them that is not the profiler's.
  void add_nests(const char* category, const std::string& name, int count, Time entering, Time leaving) {
    for (Time start = 0; start < count * Time{100'000}; start += 100'000) {
      add(category, name, start + entering, start + 10'000);
      add(category, name, start + 50'000, start + 80'000 - leaving);
      add(category, name, start, start + 80'000);
    }
  }

  std::string events_;
};

TEST_F(ProfilersCost, IsTheTimeBetweenNestedEvents) {
  add_nests("cpu_op", "aten::t", 30, 900, 400);
  add_nests("python_function", "<built-in function len>", 30, 250, 120);
  const model::Profiler profiler = read_one(kineto(events_)).profiler;
  EXPECT_EQ(profiler.operators.nesting_ns, 1300);
  EXPECT_EQ(profiler.python_calls.nesting_ns, 370);
}

TEST_F(ProfilersCost, IsUnknownFromAFewEvents) {
  add_nests("cpu_op", "aten::t", 3, 900, 400);
  EXPECT_EQ(read_one(kineto(events_)).profiler.operators.nesting_ns, std::nullopt);
}

TEST_F(ProfilersCost, IsUnknownFromWholeMicroseconds) {
  add_nests("cpu_op", "aten::t", 30, 1000, 1000);
  const std::string events = replaced(kKinetoEvents, R"("dur": 0.2,)", R"("dur": 1,)") + "," + events_;
  EXPECT_EQ(read_one(write("old.json", kineto_document(events))).profiler.operators.nesting_ns, std::nullopt);
}

TEST_F(ProfilersCost, CountsItsStepsApartFromTheEventsInThem) {
  add("user_annotation", "ProfilerStep#1", 0, 100'000);
  add("user_annotation", "ProfilerStep#2", 120'000, 200'000);
  add("user_annotation", "ProfilerStep#7", 9'000'000, 9'100'000);
  for (const Time start : {50'000, 95'000, 125'000, 150'000})
    add("python_function", "<built-in function len>", start, start + 100);
  const Process process = read_one(kineto(events_));
  const model::Profiler& profiler = process.profiler;
  EXPECT_THAT(profiler.steps, ElementsAre(Interval{90'000, 130'000}));
  ASSERT_EQ(process.threads[profiler.stepping_thread].id, 8);
  EXPECT_THAT(profiler.python_calls.starts[profiler.stepping_thread], ElementsAre(50'000, 150'000));
}

}  // namespace
}  // namespace whywait::import::test
