#include "analyzer/analysis/window/window.hpp"

#include "analyzer/analysis/window/closing.hpp"
#include "analyzer/analysis/window/first_format.hpp"
#include "analyzer/analysis/window/pauses.hpp"
#include "analyzer/analysis/window/phases.hpp"
#include "analyzer/analysis/window/range_window.hpp"
#include "analyzer/analysis/window/startup.hpp"
#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

constexpr double kMuchLoading = 0.25;  // Of a pass. Less is part of what its user waits for.

/// The PyTorch profiler records whole steps, which begin on the host: with loading a batch, as a rule.
IntervalSet from_first_step(const Graph& graph, const IntervalSet& recorded) {
  if (graph.process.identity.source != model::Source::Kineto || recorded.empty()) return recorded;
  const Time first_call = recorded.hull().start;
  const auto step = graph.process.strings.find("ProfilerStep");
  for (const model::Range& range : graph.process.ranges) {
    if (range.name == step && range.start < first_call && range.end > first_call)
      return unite(IntervalSet({{range.start, first_call}}), recorded);
  }
  return recorded;
}

void judge_loop(const Graph& graph, Loop loop, Window& window) {
  window.iteration_name = std::move(loop.name);
  const std::vector<Pause> pauses = find_pauses(graph, loop.issues, window.all, window.rhythm);
  for (std::size_t row = 1; row < loop.issues.size(); ++row) {
    if (!pauses[row].idle) loop.issues[row].start = loop.issues[row - 1].end;
  }
  window.iterations = make_stretches(graph, loop.issues);
  const std::size_t warm_up = std::max(count_warm_up(graph, window.iterations), count_before_break(pauses));
  for (std::size_t row = warm_up; row < pauses.size(); ++row)
    (pauses[row].idle ? window.rhythm.idle_ns : window.rhythm.gaps_ns) += pauses[row].length;
  set_warm_up_aside(graph, warm_up, window);
  window.iterations_fill = true;
  window.steady = window.iterations;
}

void judge_pass(const Graph& graph, Interval issue, Window& window) {
  const Time loaded = end_of_loading(graph, issue);
  const auto length = static_cast<double>(std::max(issue.end, work_end(graph, issue)) - issue.start);
  if (work_end(graph, {loaded, issue.end}) != kNoWork &&
      time_loading(graph, {issue.start, loaded}) >= kMuchLoading * length)
    issue.start = loaded;
  window.steady = make_stretches(graph, intersect(window.all, IntervalSet({issue})).parts());
}

Window default_window(const Graph& graph, int wanted_phase) {
  const IntervalSet recorded = recorded_time(graph);
  Window window{.all = from_first_step(graph, recorded)};
  const Interval whole = window.all.hull();
  Division division = divide_program(graph, whole, wanted_phase);
  Piece& judged = division.pieces[division.judged];
  if (judged.kind == Phase::Kind::Loop) {
    Time& first = judged.loop.issues.front().start;
    if (work_end(graph, {whole.start, first}) == kNoWork && whole.start < recorded.hull().start) first = whole.start;
    judge_loop(graph, judged.loop, window);
  } else {
    judge_pass(graph, judged.issue, window);
  }
  const Interval steady = window.steady.empty() ? whole : window.steady_part().hull();
  window.startup = {whole.start, std::max(whole.start, steady.start)};
  window.phases = name_phases(graph, division, whole, steady);
  return window;
}

}  // namespace

IntervalSet Window::steady_part() const {
  IntervalSet part;
  for (const Stretch& stretch : steady) part.append(stretch.span);
  return intersect(part, all);
}

Window choose_window(const Graph& graph, const Scope& scope) {
  if (!scope.range.empty()) return range_window(graph, scope.range);
  Window window = scope.first_format ? first_format_window(graph) : default_window(graph, scope.phase);
  window.closing = find_closing_waits(graph, window, std::nullopt);
  return window;
}

}  // namespace whywait::analysis
