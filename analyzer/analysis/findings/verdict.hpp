#pragma once

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// What bounds the program, from a result whose devices and predictions are filled in.
Verdict reach_verdict(const Graph& graph, const Window& window, const Replay& replay, const Result& result);

}  // namespace whywait::analysis
