#include "analyzer/analysis/window/first_format.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/loop.hpp"
#include "analyzer/analysis/window/startup.hpp"
#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

constexpr Time kShortestLeftOut = 1'000'000;
constexpr Time kBuryingPause = 4;         // Times an iteration.
constexpr double kWorkBesideLoop = 0.25;  // Of the kernels' time: more than this before or after the loop is steady.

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

/// Each has the pause before it, unless that is long and unusual, or would bury it.
std::vector<Stretch> without_long_pauses(const Graph& graph, std::vector<Interval> issues, const IntervalSet& all) {
  std::erase_if(issues, [&](const Interval& issue) { return !all.touches(issue); });
  for (Interval& issue : issues) issue = {std::max(issue.start, all.hull().start), std::min(issue.end, all.hull().end)};
  const std::vector<Stretch> active = make_stretches(graph, issues);
  std::vector<Time> lengths, pauses;
  for (std::size_t row = 0; row < issues.size(); ++row) {
    lengths.push_back(active[row].span.length());
    if (row > 0) pauses.push_back(std::max<Time>(0, issues[row].start - active[row - 1].span.end));
  }
  const Time usual = std::min(median(std::move(lengths)), model::kMaxTime / kBuryingPause);
  const Time longest = std::max({kShortestLeftOut, usual, std::min(outlier_limit(pauses), kBuryingPause * usual)});
  for (std::size_t row = 1; row < issues.size(); ++row) {
    const Interval pause{active[row - 1].span.end, issues[row].start};
    const bool idle = pause.length() > longest && work_end(graph, {issues[row - 1].end, pause.end}) == kNoWork;
    if (all.within(pause) >= pause.length() && !idle) issues[row].start = issues[row - 1].end;
  }
  return make_stretches(graph, issues);
}

}  // namespace

Window first_format_window(const Graph& graph) {
  Window window{.all = recorded_time(graph)};
  const Interval whole = window.all.hull();
  Loop loop = find_loop(graph, {.first_format = true});
  std::vector<Stretch>& iterations = window.iterations = without_long_pauses(graph, std::move(loop.issues), window.all);
  window.iteration_name = loop.name;
  const bool early_work =
      iterations.empty() || kernel_share(graph, {whole.start, iterations.front().span.start}) > kWorkBesideLoop;
  set_warm_up_aside(graph, count_warm_up(graph, iterations), window);

  std::vector<Interval> issues;
  const auto add = [&](Interval when) {
    const IntervalSet recorded = intersect(window.all, IntervalSet({when}));
    issues.insert(issues.end(), recorded.parts().begin(), recorded.parts().end());
  };
  const Time loop_start = iterations.empty() ? whole.end : iterations.front().issue.start;
  window.startup = {whole.start,
                    early_work ? std::min(end_of_loading(graph, whole), loop_start) : iterations.front().span.start};
  if (early_work) add({window.startup.end, loop_start});
  for (const Stretch& iteration : iterations) issues.push_back(iteration.issue);
  if (!iterations.empty() && kernel_share(graph, {iterations.back().span.end, whole.end}) > kWorkBesideLoop)
    add({iterations.back().issue.end, whole.end});
  window.iterations_fill = issues.size() == iterations.size();
  window.steady = window.iterations_fill ? iterations : make_stretches(graph, issues);
  return window;
}

}  // namespace whywait::analysis
