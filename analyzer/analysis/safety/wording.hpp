#pragma once

#include "analyzer/analysis/safety/judgement.hpp"

namespace whywait::analysis {

/// What has to hold for a fix to be safe, in sentences; empty for one that keeps every ordering. `looked_at` is the
/// share of the operations whose buffers the recorder looked at.
std::string word_conditions(const Graph& graph, const Judgement& judgement, double looked_at);

/// Empty for a remedy that has none.
const char* word_condition(Remedy remedy);

/// What a needed wait is: "the wait for a collective's result".
const char* word_need(Need need);

/// Every kind of pair that is lost, up to a limit.
std::vector<LostOrdering> list_lost_orderings(const Graph& graph, const Judgement& judgement);

/// Why a change is not offered, in sentences.
std::string word_refusals(const Graph& graph, const Judgement::Refusals& refusals);

}  // namespace whywait::analysis
