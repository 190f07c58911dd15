#pragma once

#include "analyzer/analysis/window/pieces.hpp"

namespace whywait::analysis {

/// The pieces that are the program's work. What comes before them is start-up, and what follows them reads results.
struct Division {
  std::vector<Piece> pieces;
  std::size_t judged = 0;
};

/// `wanted` counts the pieces from 1; with 0 the one that holds most of the work is judged. Throws InputError if there
/// is no such piece.
Division divide_program(const Graph& graph, Interval whole, int wanted);

/// Phases that tile `whole`. `steady` is what is left of the judged piece without its warm-up.
std::vector<Phase> name_phases(const Graph& graph, const Division& division, Interval whole, Interval steady);

}  // namespace whywait::analysis
