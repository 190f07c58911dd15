#pragma once

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// Says what never ended, and which conclusions this trace supports less well than usual.
void state_limits(const Graph& graph, const Window& window, const Replay& replay, Result& result);

}  // namespace whywait::analysis
