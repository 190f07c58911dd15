#pragma once

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// The kinds of pair in the program as it was recorded that nothing keeps in order, though one writes what the other
/// is given. Nothing at all if its buffers were not recorded.
std::optional<std::vector<UnorderedWrite>> find_unordered_writes(const Graph& graph, const Replay& replay);

}  // namespace whywait::analysis
