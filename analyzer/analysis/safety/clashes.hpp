#pragma once

#include <functional>

#include "analyzer/analysis/safety/happens_before.hpp"
#include "analyzer/analysis/safety/touches.hpp"

namespace whywait::analysis {

/// What two touches of the same memory, one of which may write, do to each other.
struct Clash {
  enum class Kind : std::uint8_t {
    None,
    Possible,
    Race,   // A known write overlaps what the other is given.
    Reuse,  // The same, in a block that the allocator has handed out again.
  };
  Kind kind = Kind::None;
  Suspicion suspicion = Suspicion::Constness;  // If it is only possible.
};

Clash clash_of(const Graph& graph, const Program& program, const Touch& first, const Touch& second);

/// Both visits return whether the pair settles the matter, so that earlier ones like it need no look.
struct UnorderedVisitor {
  std::function<bool(const Touch& first, const Touch& second)> touches;
  std::function<bool(const Reach& first, const Reach& second)> reaches;  // May be empty.
  std::function<bool(StepId second)> wanted;                             // Likewise; then all are.
};

/// Visits the pairs of steps that may share memory, and that `order` does not keep in turn, the nearest first. Returns
/// false if there were too many to see them all.
bool visit_unordered(const Program& program, const Touches& touches, const HappensBefore& order,
                     const UnorderedVisitor& visit);

}  // namespace whywait::analysis
