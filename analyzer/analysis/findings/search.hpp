#pragma once

#include "analyzer/analysis/fixes/fix.hpp"

namespace whywait::analysis {

/// The shares of the steady part that a fix has to gain to be worth acting on.
inline constexpr double kSureThreshold = 0.03, kConditionalThreshold = 0.10;

struct Choice {
  const Fix* fix = nullptr;
  std::vector<Part> parts;
};

/// Makes the choices' changes, in the order of their fixes.
Edit edit_of(const std::vector<Choice>& choices);

/// One fix, or several that need each other to gain much, scored on top of all the moves before it.
struct Move {
  std::vector<Choice> choices;
  bool conditional = false;
  double before = 0, after = 0;

  double gain() const { return before - after; }
};

struct Plan {
  double untraced = 0;
  std::vector<Move> moves;
  std::vector<std::pair<const Fix*, double>> rejected;  // With what each gains on top of all moves.
};

/// Greedily takes the fixes that keep the program's orderings, then those that do not.
Plan search_fixes(const Replay& replay, const std::vector<Fix>& fixes);

}  // namespace whywait::analysis
