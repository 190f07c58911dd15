#pragma once

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// Fills in the untraced time, the findings and what was dismissed. The window's times must be set.
void predict(const Graph& graph, const Window& window, const Replay& replay, bool previews, Result& result);

}  // namespace whywait::analysis
