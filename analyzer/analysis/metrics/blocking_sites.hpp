#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

std::vector<BlockingSite> list_blocking_sites(const Graph& graph, const Window& window);

/// Why a call blocks its thread on the GPU, or would if that were busy; nothing if it does not.
std::optional<Cause> blocking_cause(const Graph& graph, CallId call);

}  // namespace whywait::analysis
