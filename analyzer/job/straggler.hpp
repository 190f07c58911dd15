#pragma once

#include "analyzer/job/job.hpp"
#include "analyzer/job/joint_replay.hpp"

namespace whywait::job {

/// The members that the others wait for; where nothing is exchanged, those that take longest. Needs job.collectives.
/// Without a replay, its gain is the one that a saved result holds, if any.
std::optional<Straggler> find_straggler(const Job& job, const JointReplay* replay);

}  // namespace whywait::job
