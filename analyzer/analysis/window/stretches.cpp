#include "analyzer/analysis/window/stretches.hpp"

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {

namespace {

constexpr double kWarmUpShare = 0.02;

}  // namespace

Time work_end(const Graph& graph, Interval issue, ThreadId thread) {
  Time end = kNoWork;
  for (CallId call = first_call_from(graph.process, issue.start);
       call < graph.calls.end_id() && graph.calls.start[call] < issue.end; ++call) {
    if (thread != kNone && graph.calls.thread[call] != thread) continue;
    for (const OpId op : graph.order.ops_of(call)) end = std::max(end, graph.ops.end[op]);
  }
  return end;
}

std::vector<Stretch> make_stretches(const Graph& graph, const std::vector<Interval>& issues) {
  std::vector<Stretch> stretches;
  stretches.reserve(issues.size());
  Time reached = kNoWork;
  for (const Interval& issue : issues) {
    const Time start = std::max(issue.start, reached);
    reached = std::max({start, issue.end, work_end(graph, issue)});
    stretches.push_back({issue, {start, reached}});
  }
  return stretches;
}

Time outlier_limit(const std::vector<Time>& lengths) {
  const Time usual = median(lengths);
  std::vector<Time> deviations;
  deviations.reserve(lengths.size());
  for (const Time length : lengths) deviations.push_back(std::abs(length - usual));
  const Time spread = std::min(median(std::move(deviations)), model::kMaxTime / 8);
  return usual + std::max(usual / 4, 6 * spread);
}

bool first_warms_up(const Graph& graph, std::span<const Stretch> stretches) {
  if (stretches.size() < 3) return false;
  const auto time_in = [&](Cause cause, Interval issue) {
    double total = 0;
    for (CallId call = first_call_from(graph.process, issue.start);
         call < graph.calls.end_id() && graph.calls.start[call] < issue.end; ++call) {
      if (graph.host.cause[call] == cause) total += static_cast<double>(graph.calls.duration(call));
    }
    return total;
  };
  const Interval later{stretches[(stretches.size() + 2) / 3].issue.start, stretches.back().issue.end};
  const auto one_off = [&](Cause cause) {
    return time_in(cause, stretches.front().issue) > kWarmUpShare * stretches.front().span.length() &&
           time_in(cause, later) == 0;
  };
  return one_off(Cause::ModuleLoad) || one_off(Cause::Allocation);
}

}  // namespace whywait::analysis
