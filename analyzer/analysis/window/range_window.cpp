#include "analyzer/analysis/window/range_window.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/analysis/window/closing.hpp"
#include "analyzer/analysis/window/loop.hpp"
#include "analyzer/analysis/window/pauses.hpp"
#include "analyzer/analysis/window/startup.hpp"
#include "analyzer/analysis/window/stretches.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kNamesSuggested = 8;
constexpr std::uint64_t kFewestIterations = 3;
constexpr double kWholeStep = 0.9;  // Of the operations from the first instance to the last.

[[noreturn]] void refuse_unknown(const model::Process& process, const std::string& range) {
  std::map<std::string_view, double> lengths;
  for (const model::Range& row : process.ranges)
    lengths[process.strings[row.name]] += static_cast<double>(row.end - row.start);
  std::vector<std::pair<std::string_view, double>> names(lengths.begin(), lengths.end());
  std::stable_sort(names.begin(), names.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string known;
  for (std::size_t row = 0; row < std::min(names.size(), kNamesSuggested); ++row) {
    known += format("{}\"{}\"", row == 0 ? "" : ", ", names[row].first);
  }
  if (names.size() > kNamesSuggested) known += format(" and {} more", names.size() - kNamesSuggested);
  throw model::InputError(format("{} has no range named \"{}\"; {}", process.identity.path, range,
                                 names.empty() ? "it has no ranges at all, so leave --range out" : "it has " + known));
}

model::StringId find_range(const model::Process& process, const std::string& range) {
  // "ProfilerStep#12" names the same range as "ProfilerStep".
  const std::size_t number = range.find_last_not_of("0123456789");
  const bool numbered = number != std::string::npos && range[number] == '#';
  for (const std::string& text : {range, numbered ? range.substr(0, number) : range}) {
    const auto name = process.strings.find(text);
    const auto named = [&](const model::Range& row) { return row.name == name; };
    if (std::any_of(process.ranges.begin(), process.ranges.end(), named)) return *name;
  }
  refuse_unknown(process, range);
}

/// Where workers each have the range, an instance is judged by its own thread's work.
bool first_is_outlier(const Graph& graph, model::StringId name, const std::vector<Stretch>& instances) {
  if (instances.size() < 2) return false;
  ThreadId own = kNone;
  bool shared = false;
  for (const model::Range& row : graph.process.ranges) {
    if (row.name == name && row.start == instances.front().issue.start) own = row.thread;
  }
  for (const model::Range& row : graph.process.ranges) shared |= row.name == name && row.thread != own;
  std::vector<Time> lengths;
  lengths.reserve(instances.size());
  for (const auto& [issue, span] : instances)
    lengths.push_back(shared ? std::max(issue.end, work_end(graph, issue, own)) - issue.start : span.length());
  return lengths.front() > outlier_limit({lengths.begin() + 1, lengths.end()});
}

/// Where the instances are the program's whole steps, its user waits for the time between them too.
void time_gaps(const Graph& graph, const std::vector<Interval>& issues, Rhythm& rhythm) {
  if (issues.empty()) return;
  for (const Pause& pause : find_pauses(graph, issues, recorded_time(graph), rhythm))
    (pause.idle ? rhythm.idle_ns : rhythm.gaps_ns) += pause.length;
  const IdRange<CallId> all = calls_in(graph.process, {issues.front().start, issues.back().end});
  rhythm.gaps_count &= count_issued(graph, issues) >= kWholeStep * count_issued(graph, all);
}

/// A range round a whole loop is the window, but the iterations are still the loop's.
void adopt_inner_loop(const Graph& graph, Window& window) {
  if (*window.range_count >= kFewestIterations) return;
  Loop loop = find_loop(graph);
  std::erase_if(loop.issues, [&](const Interval& issue) { return !window.all.touches({issue.start, issue.start}); });
  if (loop.issues.size() < 2 * *window.range_count) return;
  window.iterations = make_stretches(graph, loop.issues);
  window.iteration_name = loop.name;
  window.iterations_fill = false;
}

}  // namespace

Window range_window(const Graph& graph, const std::string& range) {
  const model::Process& process = graph.process;
  const model::StringId name = find_range(process, range);
  Window window{.iteration_name = process.strings[name]};
  window.iterations = make_stretches(graph, instances_on_main_thread(process, name));
  Time first_kept = kNoWork;
  if (first_is_outlier(graph, name, window.iterations) || first_warms_up(graph, window.iterations)) {
    first_kept = window.iterations.front().issue.end;
    window.startup = window.iterations.front().span;
    set_warm_up_aside(graph, 1, window);
  }

  std::vector<Interval> issues;
  std::set<ThreadId> threads;
  window.range_count = 0;
  for (const model::Range& row : process.ranges) {
    if (row.name != name || row.start < first_kept) continue;
    ++*window.range_count;
    threads.insert(row.thread);
    if (issues.empty() || row.start >= issues.back().end) {
      issues.push_back({row.start, row.end});
    } else {
      issues.back().end = std::max(issues.back().end, row.end);
    }
  }
  window.steady = make_stretches(graph, issues);
  for (const Stretch& stretch : window.steady) window.all.append(stretch.span);
  // The next instance may begin while the first one's work still runs, and that time is the window's.
  if (!issues.empty() && first_kept != kNoWork) {
    window.startup.end = std::min(window.startup.end, issues.front().start);
  }
  window.iterations_fill = threads.size() == 1;

  const auto has_work = [&](Interval issue) { return work_end(graph, issue) != kNoWork; };
  bool any = std::any_of(issues.begin(), issues.end(), has_work);
  for (OpId op{0}; op < graph.ops.end_id() && !any; ++op)
    any = window.all.touches({graph.ops.start[op], graph.ops.end[op]});
  if (!any)
    throw model::InputError(
        format("no GPU work was issued or ran in range \"{}\" of {}", range, process.identity.path));
  time_gaps(graph, issues, window.rhythm);
  adopt_inner_loop(graph, window);
  window.closing = find_closing_waits(graph, window, name);
  return window;
}

}  // namespace whywait::analysis
