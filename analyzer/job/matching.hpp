#pragma once

#include <span>

#include "analyzer/job/member.hpp"

namespace whywait::job {

/// Pairs up the calls of one kind of collective across its participants, and sets each one's `waiting_ns` where they
/// pair up. Peers leave a collective together, so the shortest stay is that of the last to arrive: it is the transfer,
/// and what the others stay longer is waiting. This needs only lengths of time, each on its own host's clock.
void split_waiting(std::span<Series* const> participants);

}  // namespace whywait::job
