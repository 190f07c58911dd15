#pragma once

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// Why a device's streams do or do not overlap in the steady part. The obstacles are those of what is replayed.
std::vector<Statement> stream_reasons(const Graph& graph, const Replay& replay, const DeviceResult& result,
                                      bool has_findings);

/// The kernel of lower priority, filling the SMs, that this operation started in the middle of; or kNone.
OpId overtaken_by_priority(const Graph& graph, OpId op);

}  // namespace whywait::analysis
