#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// The members that the others wait for; where nothing is exchanged, those that take longest. Needs job.collectives.
std::optional<Straggler> find_straggler(const Job& job);

}  // namespace whywait::job
