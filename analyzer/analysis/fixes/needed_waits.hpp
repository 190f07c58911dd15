#pragma once

#include "analyzer/analysis/fixes/fix.hpp"

/// Signs that a wait carries data, which no fix may remove.
namespace whywait::analysis {

/// What a thread does between a call and its next sync, from harmless to certain to need the GPU's results.
enum class Meanwhile : std::uint8_t { OnlyIssues, Works, NeverSyncs, CallsMpi };

/// For each call of the scene.
std::vector<Meanwhile> until_next_sync(const Graph& graph, const Scene& scene);

/// Whether a collective is this operation or among the few before it in its stream, so that a wait for it is also the
/// wait for that collective's result.
bool ends_a_collective(const Graph& graph, OpId op);

}  // namespace whywait::analysis
