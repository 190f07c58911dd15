#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Which of the program's rounds a step is in.
Index round_of(const Graph& graph, const Program& program, std::span<const Stretch> rounds, StepId step);

/// Simulates the program, and keeps of its orderings the longest paths between exchanges. What work waited for SMs or
/// an engine in that simulation, it waits in any.
Outline contract(const Graph& graph, const Program& program, std::span<const Stretch> rounds);

}  // namespace whywait::analysis
