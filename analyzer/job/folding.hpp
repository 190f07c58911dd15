#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// Findings of one fix at a common site become one. Those of one member stay apart.
std::vector<FoldedFinding> fold_findings(const std::vector<Member>& members);

/// A member's findings in their own order, with the numbers that they have across the job.
std::vector<analysis::Finding> numbered_as_in_job(const Job& job, std::size_t member);

/// A path's last component: checkouts differ between hosts and between runs.
std::string_view file_name(std::string_view path);

}  // namespace whywait::job
