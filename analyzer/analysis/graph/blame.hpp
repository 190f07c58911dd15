#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

Time find_dispatch_limit(const model::Process& process, const Order& order);

/// Explains each operation's start. Reads all of the graph but its waits.
WaitTable blame_waits(const Graph& graph);

}  // namespace whywait::analysis
