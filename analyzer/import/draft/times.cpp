#include <algorithm>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/model/error.hpp"

namespace whywait::import {
namespace {

/// Calls `visit(start, end)` on the times of every record of the process but the host's samples.
template <typename Visit>
void for_each_interval(model::Process& process, Visit visit) {
  const auto columns = [&](auto& table) {
    for (const auto row : table.ids()) visit(table.start[row], table.end[row]);
  };
  const auto rows = [&](auto& records) {
    for (auto& record : records) visit(record.start, record.end);
  };
  columns(process.ops);
  columns(process.calls);
  rows(process.ranges);
  rows(process.overheads);
  rows(process.migrations);
}

/// The median of an even sample: a few wild times cannot move it.
Time middle_time(const std::vector<Time>& times) {
  std::vector<Time> sample;
  for (std::size_t row = 0; row < times.size(); row += times.size() / 1000 + 1) {
    if (times[row] != Draft::kOpenEnd) sample.push_back(times[row]);
  }
  return middle_of(std::move(sample));
}

void drop_wild_records(Draft& draft, Time middle) {
  model::Process& process = draft.process;
  const auto near = [&](Time time) {
    return time == Draft::kOpenEnd || std::abs(time - middle) <= limits::kTimeFromMiddle;
  };
  const auto wild = [&](Time start, Time end) { return !near(start) || !near(end); };
  const auto from_columns = [&]<typename RowId>(auto& table, Table<RowId, Correlation>& correlations) {
    RowId sound{0};
    while (sound < table.end_id() && !wild(table.start[sound], table.end[sound])) ++sound;
    if (sound == table.end_id()) return;
    Table<RowId, RowId> kept;
    for (const RowId row : table.ids()) {
      if (!wild(table.start[row], table.end[row])) kept.push_back(row);
    }
    draft.flaws.count(Flaw::WildTime, table.size() - kept.size());
    take_rows(table, correlations, kept);
  };
  const auto from_rows = [&](auto& records) {
    draft.flaws.count(Flaw::WildTime, std::erase_if(records, [&](auto& it) { return wild(it.start, it.end); }));
  };
  from_columns(process.ops, draft.op_correlations);
  from_columns(process.calls, draft.call_correlations);
  from_rows(process.ranges);
  from_rows(process.overheads);
  from_rows(process.migrations);
  from_rows(draft.scopes);
  from_rows(process.host.spans);
  draft.flaws.count(Flaw::WildTime, std::erase_if(process.host.children, [&](auto& it) { return !near(it.time); }));
  for (model::Interval& capture : process.captures) {
    capture.start = std::clamp(capture.start, middle - limits::kTimeFromMiddle, middle + limits::kTimeFromMiddle);
    if (capture.end != Draft::kOpenEnd) {
      capture.end = std::clamp(capture.end, capture.start, middle + limits::kTimeFromMiddle);
    }
  }
  if (process.ops.size() == 0) throw model::InputError("has no GPU operation with usable times");
}

/// The host may be seen before anything else is, but that does not move moment 0.
void rebase_host(model::Host& host, Time first) {
  std::erase_if(host.spans, [&](const model::HostSpan& span) { return span.start < first && span.end <= first; });
  for (model::HostSpan& span : host.spans) {
    span.start = std::max<Time>(span.start - first, 0);
    span.end -= first;
  }
  std::erase_if(host.children, [&](const model::ChildSample& child) { return child.time < first; });
  for (model::ChildSample& child : host.children) child.time -= first;
}

void rebase_profiler(model::Profiler& profiler, Time first) {
  for (model::ProfilerEvents* events : {&profiler.operators, &profiler.python_calls}) {
    for (std::vector<Time>& starts : events->starts) {
      for (Time& start : starts) start -= first;
    }
  }
  for (model::Interval& step : profiler.steps) step = {step.start - first, step.end - first};
}

}  // namespace

Time middle_of(std::vector<Time> times) {
  if (times.empty()) return 0;
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::nth_element(times.begin(), middle, times.end());
  return *middle;
}

void bound_times(Draft& draft) {
  model::Process& process = draft.process;
  const Time middle = middle_time(process.ops.start);
  drop_wild_records(draft, middle);
  Time last = middle;
  const auto reach = [&](Time time) {
    if (time != Draft::kOpenEnd && time <= middle + limits::kTimeFromMiddle) last = std::max(last, time);
  };
  for_each_interval(process, [&](Time start, Time end) { reach(end == Draft::kOpenEnd ? start : end); });
  reach(draft.last_alive.value_or(last));
  for (model::Range& range : process.ranges) {
    if (range.end != Draft::kOpenEnd) continue;
    draft.flaws.count(Flaw::OpenRange);
    range.names_work = false;
  }
  const auto close = [&](Time& start, Time& end) {
    if (start == Draft::kOpenEnd) start = last;
    if (end == Draft::kOpenEnd) end = std::max(start, last);
  };
  for_each_interval(process, close);
  for (Scope& scope : draft.scopes) close(scope.start, scope.end);
  for (model::Interval& capture : process.captures) close(capture.start, capture.end);
}

void rebase_times(model::Process& process) {
  Time first = process.ops.start.front();
  for_each_interval(process, [&](Time start, Time) { first = std::min(first, start); });
  // Times that count from the start of the recording are kept, so that they match the source's own viewer.
  const bool from_start = process.identity.source != model::Source::Kineto && first >= 0;
  if (from_start && first <= limits::kTimeFromMiddle) first = 0;
  for (model::Interval& capture : process.captures) {
    capture = {std::max<Time>(capture.start - first, 0), std::max<Time>(capture.end - first, 0)};
  }
  rebase_host(process.host, first);
  if (first == 0) return;
  rebase_profiler(process.profiler, first);
  for (model::HostFunctionRun& run : process.host_functions)
    run = {run.issued - first, run.start - first, run.end - first};
  for_each_interval(process, [&](Time& start, Time& end) {
    start -= first;
    end -= first;
  });
  if (process.origin_ns && __builtin_add_overflow(*process.origin_ns, first, &*process.origin_ns)) {
    process.origin_ns.reset();
  }
}

}  // namespace whywait::import
