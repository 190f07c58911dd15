#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// When the last of the work issued in `issue` ends, by `thread` alone if given; kNoWork if there is none.
inline constexpr Time kNoWork = -model::kMaxTime;
Time work_end(const Graph& graph, Interval issue, ThreadId thread = kNone);

/// Stretches for disjoint intervals in order.
std::vector<Stretch> make_stretches(const Graph& graph, const std::vector<Interval>& issues);

/// The length past which one of these is an outlier.
Time outlier_limit(const std::vector<Time>& lengths);

/// Whether the first of these does what none of the last two thirds does, such as loading a kernel on its first use.
bool first_warms_up(const Graph& graph, std::span<const Stretch> stretches);

}  // namespace whywait::analysis
