#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/result/device.hpp"

namespace whywait::analysis {

/// Fills in the device's counts, unions, occupancy, overlaps, streams and top kernels.
void measure_occupancy(const Graph& graph, const IntervalSet& window, Index device, Figures& figures);

/// Whether an operation counts as the window's. A window of no length holds all operations, which have none either.
inline bool in_window(const Graph& graph, const IntervalSet& window, OpId op) {
  return window.empty() || window.touches({graph.ops.start[op], graph.ops.end[op]});
}

}  // namespace whywait::analysis
