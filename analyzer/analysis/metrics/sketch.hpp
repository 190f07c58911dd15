#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// Sketches an iteration of median length, or the whole steady part if there are none.
Sketch draw_sketch(const Graph& graph, const Window& window);

}  // namespace whywait::analysis
