#pragma once

#include "analyzer/analysis/graph/trail.hpp"
#include "analyzer/analysis/intervals.hpp"

namespace whywait::analysis {

/// Tiles the part of `window` in which the device ran no compute kernel with what it is charged to.
void charge_stalls(const Graph& graph, Index device, const IntervalSet& window,
                   const std::function<void(Cause, const SeenWait&)>& charge);

}  // namespace whywait::analysis
