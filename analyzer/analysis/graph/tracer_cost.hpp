#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The nanoseconds that tracing adds to a call on the host, and to an operation on the device.
double tracer_cost_of(const Graph& graph, CallId call);
double tracer_cost_of(const Graph& graph, OpId op);
/// Those that it adds to a kernel's own code, beside that. They grow with its warps.
double instrumentation_of(const Graph& graph, OpId op);

/// The GPU takes in a traced graph's nodes one by one, branch after branch. This is when it has them all, at the
/// latest.
Time fetched_until(const Graph& graph, CallId launch);

/// The nanoseconds that the PyTorch profiler spent on a thread's operators, Python calls and steps in this time.
double profiler_cost_within(const Graph& graph, ThreadId thread, Interval when, Outlook outlook);

}  // namespace whywait::analysis
