#pragma once

#include "analyzer/analysis/findings/search.hpp"

namespace whywait::analysis {

/// Leaves out the parts that add next to nothing, to their own move or to any on top of it: each is an edit that the
/// user would make in vain. No move becomes less safe for it.
void trim_parts(const Trials& trials, Plan& plan);

/// What is made with the move's choice number `at`.
Choices made_with(const Plan& plan, const Move& move, std::size_t at);

}  // namespace whywait::analysis
