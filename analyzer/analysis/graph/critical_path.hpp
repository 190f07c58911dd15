#pragma once

#include "analyzer/analysis/graph/trail.hpp"

namespace whywait::analysis {

/// Visits legs that tile `span` exactly, latest first: the chain of work and waits that decides when it ends. Unlike a
/// trail, it goes on from a thread that waited for the GPU, or an operation that waited for the hardware, to the work
/// that they waited for.
void follow_critical_path(const Graph& graph, Interval span, const std::function<void(const Leg&)>& visit);

}  // namespace whywait::analysis
