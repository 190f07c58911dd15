#pragma once

#include <span>

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/snippet/change.hpp"

namespace whywait::analysis {

/// One change's code, with `other_call` for the place that it refers to.
std::string change_code(const Change& change, std::string_view other_call);

/// The code for all of a fix's changes, under comments that say where each part goes.
std::string write_snippet(const Graph& graph, std::span<const Change> changes);

}  // namespace whywait::analysis
