#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// Finds each operation's work, by running the rules of sharing over the recorded timeline, and corrects its shape
/// where the recording shows that its geometry misleads.
void calibrate(const Graph& graph, Scene& scene);

}  // namespace whywait::analysis
