#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// What was measured on the machine that made the trace, or else what was measured on an H100.
model::TracerCost tracer_cost(const model::Process& process);

/// Takes the tracer's cost out of each call on the host, and of each operation on the device.
void take_out_tracer(const Graph& graph, Scene& scene);

}  // namespace whywait::analysis
