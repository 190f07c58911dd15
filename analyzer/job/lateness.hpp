#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// The time that members are compared by: an iteration, or else the steady part.
double unit_ns(const Member& member, bool per_iteration);

/// Gives the straggler its cause and place, and a sentence on them, from what `slow` does and `peer` does not.
/// Returns the time by which known causes make it later, if any stands out.
std::optional<double> explain_lateness(const Member& slow, const Member& peer, double lead_ns, bool per_iteration,
                                       bool shares_gpu, Straggler& straggler);

}  // namespace whywait::job
