#pragma once

#include "analyzer/job/job.hpp"
#include "analyzer/job/joint_replay.hpp"

namespace whywait::job {

/// Fills in each member's `in_job` but for a straggler's gain. A finding is made in all the members that have it.
void score_in_job(Job& job, const JointReplay& replay, bool lacks_ranks);

/// What the job would gain if these members were as quick as that peer.
std::optional<double> gain_if_on_time(const JointReplay& replay, std::size_t members, std::span<const std::size_t> late,
                                      std::size_t peer);

}  // namespace whywait::job
