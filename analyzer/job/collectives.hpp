#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// Longest first.
std::vector<Collective> sum_collectives(const std::vector<Member>& members);

}  // namespace whywait::job
