#pragma once

#include "analyzer/analysis/metrics/occupancy.hpp"

namespace whywait::analysis {

/// Fills in the device's uploads and downloads.
void measure_transfers(const Graph& graph, const IntervalSet& window, Index device, Figures& figures);

/// A copy's own time and the staging around it, without its wait for earlier work.
Time as_the_caller_saw(const Graph& graph, OpId op);

}  // namespace whywait::analysis
