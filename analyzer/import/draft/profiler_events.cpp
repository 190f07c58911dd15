#include <algorithm>
#include <tuple>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import {
namespace {

constexpr std::size_t kFewestNested = 20;
constexpr Time kLongestStep = 1'000'000;  // A longer pause between two ranges is one between the profiler's cycles.

/// `step()` closes one range and opens the next. About as much of it lies inside the two as between them.
void find_steps(model::Process& process) {
  const auto name = process.strings.find("ProfilerStep");
  model::Profiler& profiler = process.profiler;
  const model::Range* previous = nullptr;
  for (const model::Range& range : process.ranges) {
    if (range.name != name || (previous != nullptr && range.thread != previous->thread)) continue;
    if (const Time pause = previous != nullptr ? range.start - previous->end : 0; pause > 0 && pause < kLongestStep) {
      const model::Interval step{previous->end - pause / 2, range.start + pause / 2};
      if (profiler.steps.empty() || profiler.steps.back().end <= step.start) profiler.steps.push_back(step);
      profiler.stepping_thread = range.thread;
    }
    previous = &range;
  }
}

bool is_in_step(const model::Profiler& profiler, ThreadId thread, Time moment) {
  const auto step = std::ranges::upper_bound(profiler.steps, moment, {}, &model::Interval::end);
  return thread == profiler.stepping_thread && step != profiler.steps.end() && step->start <= moment;
}

/// The events are those of one kind, by thread and then outer first.
std::optional<Time> nesting_time(const std::vector<TimedEvent>& events) {
  // Older profilers round to microseconds, which is about what is to be measured.
  if (std::ranges::all_of(events, [](const TimedEvent& event) { return (event.end - event.start) % 1000 == 0; }))
    return std::nullopt;
  std::vector<Time> entering, leaving;
  std::vector<const TimedEvent*> open;
  const auto close_before = [&](const TimedEvent* next) {
    const TimedEvent* child = nullptr;
    while (!open.empty() && (next == nullptr || next->thread != open.back()->thread || open.back()->end < next->end)) {
      if (child != nullptr) leaving.push_back(open.back()->end - child->end);
      child = open.back();
      open.pop_back();
    }
    return child != nullptr;
  };
  for (const TimedEvent& event : events) {
    if (!close_before(&event) && !open.empty()) entering.push_back(event.start - open.back()->start);
    open.push_back(&event);
  }
  close_before(nullptr);
  if (entering.size() < kFewestNested) return std::nullopt;
  return middle_of(std::move(entering)) + middle_of(std::move(leaving));
}

model::ProfilerEvents summarize(std::vector<TimedEvent> events, const model::Process& process) {
  if (events.empty()) return {};
  const Time middle = process.ops.start[OpId(process.ops.size() / 2)];
  std::erase_if(events, [&](const TimedEvent& event) {
    return event.end < event.start || event.start < middle - limits::kTimeFromMiddle ||
           event.end > middle + limits::kTimeFromMiddle;
  });
  std::ranges::sort(events, [](const TimedEvent& a, const TimedEvent& b) {
    return std::tie(a.thread, a.start, b.end) < std::tie(b.thread, b.start, a.end);
  });
  model::ProfilerEvents summary{.nesting_ns = nesting_time(events)};
  for (const ThreadId thread : process.threads.ids()) {
    const std::int64_t id = process.threads[thread].id;
    std::vector<Time> starts;
    auto event = std::ranges::lower_bound(events, id, {}, &TimedEvent::thread);
    for (; event != events.end() && event->thread == id; ++event) {
      if (!is_in_step(process.profiler, thread, event->start)) starts.push_back(event->start);
    }
    summary.starts.push_back(std::move(starts));
  }
  return summary;
}

}  // namespace

void summarize_profiler_events(Draft& draft) {
  if (draft.process.identity.source != model::Source::Kineto) return;
  find_steps(draft.process);
  draft.process.profiler.operators = summarize(std::move(draft.operator_events), draft.process);
  draft.process.profiler.python_calls = summarize(std::move(draft.python_events), draft.process);
}

}  // namespace whywait::import
