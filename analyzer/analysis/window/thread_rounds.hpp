#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The iterations of a loop that starts and joins new threads each time, whose calls interleave in no fixed order.
/// Empty unless three or more such rounds issue the same number of operations, and together most of them.
std::vector<Interval> thread_rounds(const Graph& graph);

}  // namespace whywait::analysis
