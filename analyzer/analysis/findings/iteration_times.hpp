#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// Times the iterations, and explains the slow ones by how their stalls differ from the others'.
std::optional<Iterations> time_iterations(const Graph& graph, const Window& window);

}  // namespace whywait::analysis
