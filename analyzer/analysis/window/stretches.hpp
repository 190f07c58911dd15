#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// From the first operation's issue to the last one's end, without the time between captures.
IntervalSet recorded_time(const Graph& graph);

/// When the last of the work issued in `issue` ends, by `thread` alone if given; kNoWork if there is none.
inline constexpr Time kNoWork = -model::kMaxTime;
Time work_end(const Graph& graph, Interval issue, ThreadId thread = kNone);

/// How many operations these calls issue, or those of these intervals.
Index count_issued(const Graph& graph, IdRange<CallId> calls);
double count_issued(const Graph& graph, const std::vector<Interval>& issues);

/// The time that the calls of `issue` with this cause take.
double time_in_calls(const Graph& graph, Cause cause, Interval issue);

/// How much work the calls of an interval issue.
struct Amount {
  double operations = 0, kernel_ns = 0;
  bool downloads = false;
};
Amount amount_issued(const Graph& graph, Interval issue);

/// Stretches for disjoint intervals in order.
std::vector<Stretch> make_stretches(const Graph& graph, const std::vector<Interval>& issues);

/// Whether most of these rounds run beside the others, and so add no time of their own.
bool run_side_by_side(const Graph& graph, std::span<const Stretch> rounds);

/// The length past which one of these is an outlier.
Time outlier_limit(const std::vector<Time>& lengths);

}  // namespace whywait::analysis
