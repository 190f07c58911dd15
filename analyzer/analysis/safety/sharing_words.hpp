#pragma once

#include "analyzer/analysis/safety/judgement.hpp"

/// What steps share, in words.
namespace whywait::analysis {

std::string describe_step(const Graph& graph, StepName name);

/// "the upload (a.cu:7) writes the buffer allocated at a.cu:3, which scale (a.cu:9) then reads." A sentence may follow.
std::string word_race(const Graph& graph, StepName first, StepName second);

/// The sentence that has to be true for the suspicion to be unfounded.
std::string word_suspect(const Graph& graph, const Suspect& suspect);

}  // namespace whywait::analysis
