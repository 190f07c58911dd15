#pragma once

#include "analyzer/analysis/safety/validator.hpp"

namespace whywait::analysis {

/// What has to hold for an unchecked fix to be safe, in sentences; empty for one that keeps every ordering.
std::string word_conditions(const Graph& graph, const Judgement& judgement);

/// Every kind of pair that is lost, up to a limit.
std::vector<LostOrdering> list_lost_orderings(const Graph& graph, const Judgement& judgement);

/// Why a change is not offered, in sentences.
std::string word_refusals(const Graph& graph, const Judgement::Refusals& refusals);

}  // namespace whywait::analysis
