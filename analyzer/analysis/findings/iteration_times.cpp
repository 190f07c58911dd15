#include "analyzer/analysis/findings/iteration_times.hpp"

#include <map>

#include "analyzer/analysis/findings/rare_steps.hpp"
#include "analyzer/analysis/metrics/stalls.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/stretches.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kCompared = 128;  // Of the usual iterations.
constexpr std::size_t kMostReasons = 3;
constexpr double kOwnReason = 0.2;     // The share of the excess that gets a reason named.
constexpr Time kLeastExcess = 50'000;  // Less is the jitter of any thread.

struct Excess {
  double per_iteration = 0;
  Cause cause = Cause::Unknown;
  SeenWait worst;
};

Index busiest_in(const Graph& graph, const IntervalSet& spans) {
  std::vector<Coverage> busy(graph.process.devices.size(), Coverage(spans));
  for (OpId op{0}; op < graph.ops.end_id() && busy.size() > 1; ++op)
    busy[graph.process.device_of(op)].append({graph.ops.start[op], graph.ops.end[op]});
  return static_cast<Index>(
      std::max_element(busy.begin(), busy.end(),
                       [](const Coverage& a, const Coverage& b) { return a.length() < b.length(); }) -
      busy.begin());
}

std::vector<Statement> explain_slow(const Graph& graph, Index device, const std::vector<Interval>& slow,
                                    const std::vector<Interval>& usual) {
  std::map<std::pair<Cause, std::uint64_t>, Excess> rows;
  double excess = 0, stalled = 0;
  for (const bool is_slow : {true, false}) {
    const std::vector<Interval>& spans = is_slow ? slow : usual;
    const double weight = (is_slow ? 1.0 : -1.0) / static_cast<double>(spans.size());
    const IntervalSet set(spans);
    excess += weight * static_cast<double>(set.length());
    charge_stalls(graph, device, set, [&](Cause cause, const SeenWait& seen) {
      const double time = weight * static_cast<double>(seen.when.length());
      Excess& row = rows[{cause, seen.call == kNone ? 0 : place_key(graph, cause, seen.call)}];
      row.per_iteration += time;
      stalled += time;
      row.cause = cause;
      if (is_slow && seen.when.length() > row.worst.when.length()) row.worst = seen;
    });
  }
  std::vector<Excess> reasons;
  for (const auto& [key, row] : rows) {
    if (row.per_iteration >= kOwnReason * excess) reasons.push_back(row);
  }
  std::stable_sort(reasons.begin(), reasons.end(),
                   [](const Excess& a, const Excess& b) { return a.per_iteration > b.per_iteration; });
  reasons.resize(std::min(reasons.size(), kMostReasons));

  std::vector<Statement> statements;
  for (const Excess& reason : reasons) {
    statements.push_back({format("On average a slow one loses {} to {} ({}).", duration_text(reason.per_iteration),
                                 describe_blocker(graph, reason.cause, reason.worst), cause_key(reason.cause)),
                          reason.worst.waiter == kNone ? "" : op_id(reason.worst.waiter)});
  }
  if (excess - stalled >= kOwnReason * excess) {
    statements.push_back(
        {format("On average a slow one runs kernels for {} longer.", duration_text(excess - stalled))});
  }
  if (statements.empty()) statements.push_back({"No one wait accounts for much of the difference."});
  return statements;
}

}  // namespace

std::optional<Iterations> time_iterations(const Graph& graph, const Window& window) {
  if (window.iterations.empty()) return std::nullopt;
  Iterations iterations{.name = window.iteration_name, .rhythm = window.rhythm, .fill_window = window.iterations_fill};
  std::vector<Time> lengths;
  for (const Stretch& iteration : window.iterations) {
    iterations.spans.push_back(iteration.span);
    lengths.push_back(iteration.span.length());
  }
  iterations.median_ns = median(lengths);
  iterations.worst_ns = *std::max_element(lengths.begin(), lengths.end());

  const Time limit = std::max(outlier_limit(lengths), iterations.median_ns + kLeastExcess);
  std::vector<Interval> slow, usual;
  std::vector<std::size_t> slow_rows, usual_rows;
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    if (lengths[row] > limit) {
      slow.push_back(iterations.spans[row]);
      slow_rows.push_back(row);
    } else if (usual.size() * lengths.size() <= row * kCompared) {
      usual.push_back(iterations.spans[row]);
      usual_rows.push_back(row);
    }
  }
  iterations.slow_count = slow.size();
  if (slow.empty()) return iterations;
  iterations.slow = explain_slow(graph, busiest_in(graph, IntervalSet(slow)), slow, usual);
  if (auto rare = name_what_is_rare(graph, window, slow_rows, usual_rows)) iterations.slow.push_back(std::move(*rare));
  return iterations;
}

}  // namespace whywait::analysis
