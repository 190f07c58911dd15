#include "analyzer/analysis/window/stretches.hpp"

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {

IntervalSet recorded_time(const Graph& graph) {
  std::vector<Interval> captures = graph.process.captures;
  if (captures.empty()) captures.emplace_back();
  std::vector<Interval> parts(captures.size(), {model::kMaxTime, kNoWork});
  std::size_t capture = 0;
  for (const OpId op : graph.ops.ids()) {
    while (capture + 1 < captures.size() && graph.ops.start[op] >= captures[capture + 1].start) ++capture;
    const CallId call = graph.ops.call[op];
    Interval& part = parts[capture];
    part.start = std::min({part.start, graph.ops.start[op], call == kNone ? part.start : graph.calls.start[call]});
    part.end = std::max(part.end, graph.ops.end[op]);
  }
  return IntervalSet(std::move(parts));
}

Time work_end(const Graph& graph, Interval issue, ThreadId thread) {
  Time end = kNoWork;
  for (CallId call = first_call_from(graph.process, issue.start);
       call < graph.calls.end_id() && graph.calls.start[call] < issue.end; ++call) {
    if (thread != kNone && graph.calls.thread[call] != thread) continue;
    for (const OpId op : graph.order.ops_of(call)) end = std::max(end, graph.ops.end[op]);
  }
  return end;
}

Index count_issued(const Graph& graph, IdRange<CallId> calls) {
  return graph.order.first_op[calls.last] - graph.order.first_op[calls.first];
}

double count_issued(const Graph& graph, const std::vector<Interval>& issues) {
  double count = 0;
  for (const Interval& issue : issues) count += count_issued(graph, calls_in(graph.process, issue));
  return count;
}

double time_in_calls(const Graph& graph, Cause cause, Interval issue) {
  double total = 0;
  for (const CallId call : calls_in(graph.process, issue)) {
    if (graph.host.cause[call] == cause) total += static_cast<double>(graph.calls.duration(call));
  }
  return total;
}

Amount amount_issued(const Graph& graph, Interval issue) {
  Amount amount;
  for (const CallId call : calls_in(graph.process, issue)) {
    for (const OpId op : graph.order.ops_of(call)) {
      ++amount.operations;
      amount.downloads |= graph.ops.kind[op] == model::OpKind::D2H;
      if (is_kernel(graph.ops.kind[op])) amount.kernel_ns += static_cast<double>(graph.ops.duration(op));
    }
  }
  return amount;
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

bool run_side_by_side(const Graph& graph, std::span<const Stretch> rounds) {
  const auto adds_no_time = [&](const Stretch& round) {
    Time longest = 0;
    for (const CallId call : calls_in(graph.process, round.issue)) {
      for (const OpId op : graph.order.ops_of(call)) longest = std::max(longest, graph.ops.duration(op));
    }
    return round.span.length() < longest / 100;
  };
  return 2 * std::count_if(rounds.begin(), rounds.end(), adds_no_time) > std::ssize(rounds);
}

Time outlier_limit(const std::vector<Time>& lengths) {
  const Time usual = median(lengths);
  std::vector<Time> deviations;
  deviations.reserve(lengths.size());
  for (const Time length : lengths) deviations.push_back(std::abs(length - usual));
  const Time spread = std::min(median(std::move(deviations)), model::kMaxTime / 8);
  return usual + std::max(usual / 4, 6 * spread);
}

}  // namespace whywait::analysis
