#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// Follows the wait of an operation back, to the start of its iteration at most.
Explanation explain_wait(const Graph& graph, const Window& window, const Result& result, OpId op);

}  // namespace whywait::analysis
