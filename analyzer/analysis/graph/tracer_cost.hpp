#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The nanoseconds that tracing adds to a call on the host, and to an operation on the device.
double tracer_cost_of(const Graph& graph, CallId call);
double tracer_cost_of(const Graph& graph, OpId op);

}  // namespace whywait::analysis
