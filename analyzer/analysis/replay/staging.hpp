#pragma once

#include "analyzer/analysis/replay/sampling.hpp"
#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

Lags usual_lags(const Graph& graph);

/// The scene of an episode. With the tracer's cost left in, it replays as it was recorded.
Scene stage(const Graph& graph, const Episode& episode, const Lags& lags, Assumptions assumptions);

}  // namespace whywait::analysis
