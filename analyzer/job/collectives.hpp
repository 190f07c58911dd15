#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// Longest first. Also splits each member's series into transfer and waiting.
std::vector<Collective> sum_collectives(std::vector<Member>& members);

}  // namespace whywait::job
