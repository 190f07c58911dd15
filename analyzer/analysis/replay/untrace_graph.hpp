#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Takes the tracer out of one launch of a graph: `owed`, its measured cost on the host, and the time for which the GPU
/// stood waiting for the call to submit more of the nodes.
void untrace_graph_launch(const Graph& graph, Program& program, IdRange<StepId> nodes, double owed);

}  // namespace whywait::analysis
