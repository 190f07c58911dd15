#include "analyzer/analysis/window/joining.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostPassesInARow = 6;  // More are one irregular program, whose host work is its own.

/// Whether `second` is `first` going on with some steps more or fewer, and nothing else done between them.
bool goes_on(const Graph& graph, const Piece& first, const Piece& second) {
  if (first.loop.name != second.loop.name) return false;
  const std::size_t most =
      std::max(kinds_of_step(graph, first.issue).size(), kinds_of_step(graph, second.issue).size());
  return amount_issued(graph, first.issue).kernel_ns > 0 && amount_issued(graph, second.issue).kernel_ns > 0 &&
         kinds_of_step(graph, {first.issue.start, second.issue.end}).size() == most;
}

/// A loop that does no more than one round of `other` is the inner loop of such a round.
void as_one_round_if_short(const Graph& graph, Piece& piece, const Piece& other) {
  if (amount_issued(graph, piece.issue).operations <= amount_issued(graph, other.loop.issues.back()).operations)
    piece.loop.issues = {piece.issue};
}

}  // namespace

std::vector<Piece> join_loops(const Graph& graph, std::vector<Piece> pieces) {
  std::vector<Piece> joined;
  const auto is_loop = [](const Piece& piece) { return piece.kind == Phase::Kind::Loop; };
  for (Piece& piece : pieces) {
    const auto before = std::find_if(joined.rbegin(), joined.rend(), is_loop);
    if (!is_loop(piece) || before == joined.rend() || before - joined.rbegin() > 1 || !goes_on(graph, *before, piece)) {
      joined.push_back(std::move(piece));
      continue;
    }
    joined.erase(before.base(), joined.end());
    Piece& whole = joined.back();
    as_one_round_if_short(graph, whole, piece);
    as_one_round_if_short(graph, piece, whole);
    whole.issue.end = piece.issue.end;
    whole.loop.issues.insert(whole.loop.issues.end(), piece.loop.issues.begin(), piece.loop.issues.end());
  }
  return joined;
}

std::vector<Piece> join_passes(std::vector<Piece> pieces, bool all) {
  std::vector<Piece> joined;
  const auto is_pass = [](const Piece& piece) { return piece.kind == Phase::Kind::Pass; };
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto last = std::max(std::find_if_not(first, pieces.end(), is_pass), first + 1);
    if (is_pass(*first) && (all || static_cast<std::size_t>(last - first) > kMostPassesInARow)) {
      joined.push_back({.issue = {first->issue.start, (last - 1)->issue.end}});
    } else {
      std::move(first, last, std::back_inserter(joined));
    }
    first = last;
  }
  return joined;
}

}  // namespace whywait::analysis
