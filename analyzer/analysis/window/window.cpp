#include "analyzer/analysis/window/window.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/closing.hpp"
#include "analyzer/analysis/window/loop.hpp"
#include "analyzer/analysis/window/range_window.hpp"
#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

constexpr Time kShortestIdle = 1'000'000;
constexpr Time kBuryingPause = 4;  // Times an iteration.
constexpr Time kSlowLoad = 1'000'000;
constexpr std::size_t kMostWarmUps = 5;
constexpr double kPhaseOfItsOwn = 0.25;  // Of the kernels' time: more than this before or after the loop is real work.

IntervalSet whole_trace(const Graph& graph) {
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

double kernel_share(const Graph& graph, Interval interval) {
  double inside = 0, total = 0;
  for (const OpId op : graph.ops.ids()) {
    if (!is_kernel(graph.ops.kind[op])) continue;
    const auto duration = static_cast<double>(graph.ops.duration(op));
    total += duration;
    if (graph.ops.start[op] >= interval.start && graph.ops.start[op] < interval.end) inside += duration;
  }
  return share_of(inside, total);
}

/// With no loop to go by, start-up lasts until loading and allocating are over, if a third of the work comes after
/// that.
Time end_of_loading(const Graph& graph, Interval whole) {
  const CallId first = first_call_from(graph.process, whole.start), last = first_call_from(graph.process, whole.end);
  const Index latest = graph.order.first_op[last] - (graph.order.first_op[last] - graph.order.first_op[first]) / 3;
  Time end = whole.start;
  double early = 0, late = 0;
  for (const CallId call : IdRange<CallId>{first, last}) {
    const bool sets_up =
        graph.process.api_kind(call) == model::ApiKind::Setup || graph.process.api_kind(call) == model::ApiKind::Alloc;
    if (graph.host.cause[call] != Cause::ModuleLoad && !sets_up) continue;
    const bool is_early = graph.order.first_op[call] < latest;
    (is_early ? early : late) += static_cast<double>(graph.calls.duration(call));
    if (is_early && graph.calls.duration(call) >= kSlowLoad) end = graph.calls.end[call];
  }
  if (late > early / 10 || end >= whole.end) return whole.start;
  // With the GPU idle, the host is still filling what it allocated until it issues something.
  if (end == whole.start || work_end(graph, {whole.start, end}) > end) return end;
  CallId next = first_call_from(graph.process, end);
  while (next < last && graph.order.ops_of(next).empty()) ++next;
  return next < last ? graph.calls.start[next] : end;
}

/// Gives each iteration the pause before it, unless that is long and unusual, or would bury it: then the program was
/// idle.
std::vector<Stretch> iterations_of(const Graph& graph, std::vector<Interval> issues, const IntervalSet& all) {
  std::erase_if(issues, [&](const Interval& issue) { return !all.touches(issue); });
  for (Interval& issue : issues) issue = {std::max(issue.start, all.hull().start), std::min(issue.end, all.hull().end)};
  const std::vector<Stretch> active = make_stretches(graph, issues);
  std::vector<Time> lengths;
  lengths.reserve(active.size());
  for (const Stretch& stretch : active) lengths.push_back(stretch.span.length());
  std::vector<Time> pauses;
  for (std::size_t row = 1; row < issues.size(); ++row)
    pauses.push_back(std::max<Time>(0, issues[row].start - active[row - 1].span.end));
  const Time usual = std::min(median(std::move(lengths)), model::kMaxTime / kBuryingPause);
  const Time longest_pause = std::max({kShortestIdle, usual, std::min(outlier_limit(pauses), kBuryingPause * usual)});
  for (std::size_t row = 1; row < issues.size(); ++row) {
    const Interval pause{active[row - 1].span.end, issues[row].start};
    const bool recorded = all.within(pause) >= pause.length();
    const bool idle = pause.length() > longest_pause && work_end(graph, {issues[row - 1].end, pause.end}) == kNoWork;
    if (recorded && !idle) issues[row].start = issues[row - 1].end;
  }
  return make_stretches(graph, issues);
}

void drop_warm_up(const Graph& graph, std::vector<Stretch>& iterations) {
  if (iterations.size() < 2) return;
  std::vector<Time> later;
  for (std::size_t row = (iterations.size() + 2) / 3; row < iterations.size(); ++row) {
    later.push_back(iterations[row].span.length());
  }
  const Time limit = outlier_limit(later);
  std::size_t warm_up = 0;
  while (warm_up < iterations.size() - later.size() &&
         (iterations[warm_up].span.length() > limit ||
          (warm_up < kMostWarmUps && first_warms_up(graph, std::span(iterations).subspan(warm_up))))) {
    ++warm_up;
  }
  iterations.erase(iterations.begin(), iterations.begin() + static_cast<std::ptrdiff_t>(warm_up));
}

Time longest_operation(const Graph& graph, Interval issue) {
  Time longest = 0;
  for (const CallId call : calls_in(graph.process, issue)) {
    for (const OpId op : graph.order.ops_of(call)) longest = std::max(longest, graph.ops.duration(op));
  }
  return longest;
}

void add_phase(const Window& window, Interval phase, std::vector<Interval>& issues) {
  const IntervalSet recorded = intersect(window.all, IntervalSet({phase}));
  issues.insert(issues.end(), recorded.parts().begin(), recorded.parts().end());
}

Window default_window(const Graph& graph) {
  Window window{.all = whole_trace(graph)};
  const Interval whole = window.all.hull();
  Loop loop = find_loop(graph);
  window.iterations = iterations_of(graph, std::move(loop.issues), window.all);
  // A loop over streams issues its rounds side by side, so most of them add no time of their own.
  const auto adds_no_time = [&](const Stretch& round) {
    return round.span.length() < longest_operation(graph, round.issue) / 100;
  };
  if (2 * std::count_if(window.iterations.begin(), window.iterations.end(), adds_no_time) >
      std::ssize(window.iterations))
    window.iterations.clear();
  window.iteration_name = loop.name;
  const Time loop_start = window.iterations.empty() ? whole.end : window.iterations.front().span.start;
  drop_warm_up(graph, window.iterations);

  std::vector<Interval> issues;
  const bool early_phase = window.iterations.empty() || kernel_share(graph, {whole.start, loop_start}) > kPhaseOfItsOwn;
  const Time steady_start = window.iterations.empty() ? whole.end : window.iterations.front().issue.start;
  window.startup = {whole.start, early_phase ? std::min(end_of_loading(graph, whole), steady_start)
                                             : window.iterations.front().span.start};
  if (early_phase) add_phase(window, {window.startup.end, steady_start}, issues);
  for (const Stretch& iteration : window.iterations) issues.push_back(iteration.issue);
  if (!window.iterations.empty()) {
    const Stretch& last = window.iterations.back();
    if (kernel_share(graph, {last.span.end, whole.end}) > kPhaseOfItsOwn)
      add_phase(window, {last.issue.end, whole.end}, issues);
  }
  window.iterations_fill = issues.size() == window.iterations.size();
  window.steady = window.iterations_fill ? window.iterations : make_stretches(graph, issues);
  return window;
}

}  // namespace

IntervalSet Window::steady_part() const {
  IntervalSet part;
  for (const Stretch& stretch : steady) part.append(stretch.span);
  return intersect(part, all);
}

Window choose_window(const Graph& graph, const std::string& range) {
  if (!range.empty()) return range_window(graph, range);
  Window window = default_window(graph);
  window.closing = find_closing_waits(graph, window, std::nullopt);
  return window;
}

}  // namespace whywait::analysis
