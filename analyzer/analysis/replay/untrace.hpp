#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Takes the tracer's cost out of each call on the host, and of each operation on the device.
void take_out_tracer(const Graph& graph, Program& program);

}  // namespace whywait::analysis
