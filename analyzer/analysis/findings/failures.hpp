#pragma once

#include "analyzer/analysis/result/result.hpp"

namespace whywait::analysis {

/// By API and code, in the order of their first calls.
std::vector<FailedCalls> list_failed_calls(const model::Process& process);

/// If a fault on the GPU ended the run: that verdict, which names the work in flight.
std::optional<Verdict> judge_failure(const model::Process& process);

}  // namespace whywait::analysis
