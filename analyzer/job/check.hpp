#pragma once

#include "analyzer/job/budgets.hpp"

namespace whywait::job {

/// One budget, kept or broken.
struct Ruling {
  std::string budget;  // As in the budget file: "max_stall.host_sync", "blocking_sites".
  bool kept = true;
  std::string text;
  std::vector<analysis::Place> sites;  // The lines to look at.
};

/// Throws InputError unless the job is one whole run that did not fail, with nothing lost.
void require_whole_run(const Job& job);

/// Throws InputError where a budget cannot be judged on this job, so that it never passes by default.
std::vector<Ruling> check(const Job& job, const Budgets& budgets);

/// "train.py:24 cudaStreamSynchronize in train (host_sync)", and what of it is accepted already.
std::string blocker_text(const NewBlocker& blocker);

}  // namespace whywait::job
