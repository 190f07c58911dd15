#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// Adds the calls made in the scene by threads that issue work or wait for it, and lists their operations.
void cast_scene(const Graph& graph, Scene& scene);

/// Splits each call's time into its own cost and ties to what it waited for.
void stage_calls(const Graph& graph, Scene& scene);

}  // namespace whywait::analysis
