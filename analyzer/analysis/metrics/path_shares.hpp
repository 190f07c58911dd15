#pragma once

#include "analyzer/analysis/metrics/host_time.hpp"
#include "analyzer/analysis/result/result.hpp"

namespace whywait::analysis {

/// Splits the critical path of `steady` by what it is spent on.
void measure_critical_path(const Graph& graph, const IntervalSet& steady, HostTimeTally& host, Result& result);

/// What time charged to this cause is spent on.
Bound bound_of(Cause cause);

}  // namespace whywait::analysis
