#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// Untraced, a graph that is one chain launches in constant time. One with branches takes about this per node on the
/// host, on an H100 or H200.
inline constexpr double kBranchingNodeCost = 450;

/// What was measured on the machine that made the trace, or else what was measured on an H100.
model::TracerCost tracer_cost(const model::Process& process);

/// Takes the tracer's cost out of each call on the host, and of each operation on the device.
void take_out_tracer(const Graph& graph, Scene& scene);

}  // namespace whywait::analysis
