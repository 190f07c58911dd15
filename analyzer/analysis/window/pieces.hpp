#pragma once

#include "analyzer/analysis/window/loop.hpp"
#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {

/// A loop, a pipeline or a pass: what may become a phase.
struct Piece {
  Phase::Kind kind = Phase::Kind::Pass;
  Interval issue;
  Loop loop;  // A loop's iterations, or a pipeline's rounds.
  Amount amount;
};

/// Cuts the window around its loops, and between passes where the host works long with the GPU drained. The pieces are
/// in order, and there is at least one.
std::vector<Piece> cut_into_pieces(const Graph& graph, Interval whole);

}  // namespace whywait::analysis
