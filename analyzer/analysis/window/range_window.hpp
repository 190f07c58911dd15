#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

Window range_window(const Graph& graph, const std::string& range);

}  // namespace whywait::analysis
