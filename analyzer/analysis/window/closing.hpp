#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// Whether each call is a wait that closes an iteration. `range` is the name of the window's range, if it has one.
Table<CallId, bool> find_closing_waits(const Graph& graph, const Window& window, std::optional<model::StringId> range);

}  // namespace whywait::analysis
