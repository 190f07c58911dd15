#pragma once

#include "analyzer/analysis/graph/order.hpp"

namespace whywait::analysis {

/// A memory pool may hand one stream a block whose free another stream has not yet reached, and then makes the first
/// wait for the second. For each such allocation, the frees that it follows, as (allocation, free) in order.
std::vector<std::pair<CallId, CallId>> find_pool_reuse(const model::Process& process);

}  // namespace whywait::analysis
