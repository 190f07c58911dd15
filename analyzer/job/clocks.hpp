#pragma once

#include "analyzer/job/matching.hpp"

namespace whywait::job {

/// Times of one host that lie closer than this may differ only by the error of their GPUs' clocks.
inline constexpr double kGpuClockError = 100'000;

/// Puts the times of different processes on one clock, as far as their messages show how theirs differ. The hosts'
/// own clocks count only among the processes of one host.
class Clocks {
 public:
  Clocks(const std::vector<Member>& members, const std::vector<Match>& matches);

  double common(Index member, Time time) const { return clocks_[member].at(static_cast<double>(time)); }
  bool are_linked(Index one, Index other) const { return clocks_[one].origin == clocks_[other].origin; }
  /// The member whose own clock is the common one for this member.
  Index origin_of(Index member) const { return clocks_[member].origin; }
  bool are_the_same(Index one, Index other) const { return clocks_[one].host == clocks_[other].host; }

  struct Line {
    double offset = 0, rate = 1;
    double at(double time) const { return offset + rate * time; }
  };

 private:
  struct Clock : Line {
    Index origin = kNone;  // The member whose clock it is put on.
    Index host = 0;        // The first member that reads the same clock.
  };

  std::vector<Clock> clocks_;
};

/// Whether the root, or the sender, is the one that gives.
constexpr bool flows_from_root(model::Pattern pattern) {
  return pattern != model::Pattern::Reduce && pattern != model::Pattern::Gather;
}

}  // namespace whywait::job
