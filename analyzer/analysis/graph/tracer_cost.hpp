#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The nanoseconds that tracing adds to a call on the host, and to an operation on the device.
double tracer_cost_of(const Graph& graph, CallId call);
double tracer_cost_of(const Graph& graph, OpId op);
/// Those that it adds to a kernel's own code, beside that. They grow with its warps.
double instrumentation_of(const Graph& graph, OpId op);

/// The nanoseconds that the PyTorch profiler spent on a thread's operators, Python calls and steps in this time.
double profiler_cost_within(const Graph& graph, ThreadId thread, Interval when, Outlook outlook);

}  // namespace whywait::analysis
