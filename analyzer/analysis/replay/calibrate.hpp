#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Finds how long each piece of work would take alone, by running the rules of sharing over the recorded timeline, and
/// corrects its shape where the recording shows that its geometry misleads.
void calibrate(const Graph& graph, Program& program);

}  // namespace whywait::analysis
