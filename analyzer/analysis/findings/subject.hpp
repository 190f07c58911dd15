#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// The operation that waited worst of those that the WHAT of `whywait explain` names; kNone if it names none.
OpId find_subject(const Graph& graph, const Window& window, const Result& result, std::string_view what);

}  // namespace whywait::analysis
