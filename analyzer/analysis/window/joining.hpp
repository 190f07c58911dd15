#pragma once

#include "analyzer/analysis/window/pieces.hpp"

/// Mends what cutting a program took apart. The pieces are in order.
namespace whywait::analysis {

/// Makes one loop of those that are one, with a kernel or copy more in some of its steps.
std::vector<Piece> join_loops(const Graph& graph, std::vector<Piece> pieces);
/// Makes one pass of a long row of them, or with `all` of any row.
std::vector<Piece> join_passes(std::vector<Piece> pieces, bool all);

}  // namespace whywait::analysis
