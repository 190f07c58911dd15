#pragma once

#include <deque>
#include <span>

#include "analyzer/job/member.hpp"

namespace whywait::job {

/// The channels of several processes that hold the same messages.
struct Match {
  struct Side {
    Index member = 0;
    const Channel* channel = nullptr;
    std::int64_t shift = 0;  // Its part `row + shift` is the first side's part `row`.
  };
  /// One side's part in a message.
  struct Party {
    Index member = 0;
    const Channel::Part* part = nullptr;
  };

  std::vector<Side> sides;
  bool leave_together = false;  // They were seen to.

  std::size_t rows() const { return sides.front().channel->parts.size(); }
  /// Empty unless every side has kept it, and they agree on what it is.
  std::vector<Party> parties(std::size_t row) const;
};

struct Matches {
  std::vector<Match> all;
  std::deque<Channel> unnamed;  // Those that stand for series without identity.
};

/// Channels of one name are paired, by their numbers where every rank counts alike, and else by when their calls end.
/// Without a name, those that end together are taken for one group. No two clocks are compared.
Matches match_channels(const std::vector<Member>& members);

/// Whether no participant can leave before its peers have come. A root or an eager sender can.
bool holds_until_peers_come(const Series& series);

}  // namespace whywait::job
