#pragma once

#include "analyzer/job/meetings.hpp"

namespace whywait::job {

/// Runs the members' outlines together: an exchange ends one transfer after the last that it needs has come.
class JointReplay {
 public:
  JointReplay(const std::vector<Member>& members, const Meetings& meetings);

  struct Part {
    Index outline = analysis::Outlines::kUntraced;
    /// For a straggler that keeps up: its own work is this much shorter, and its equals do not wait for it.
    std::optional<double> keeps_up;
  };
  struct Setting {
    std::vector<Part> parts;  // One for each member.
    bool typical_transfers = false;
  };

  /// Whether some member has a round in common with all that it meets.
  bool possible() const;
  /// The largest share of a member's time that is spent in exchanges which no peer's are joined to.
  double unjoined() const { return unjoined_; }

  /// The mean of those rounds as recorded, or 0.
  double round_ns(Index member) const;

  /// Each member's time for those rounds, as a share of the recorded one. None has any if the job would deadlock.
  std::vector<std::optional<double>> run(const Setting& setting) const;
  /// The same for one member, with its exchanges as long as they were.
  std::optional<double> run_alone(Index member, Index outline) const;
  /// Likewise untraced, as if they took no time; 0 if it has no such rounds.
  double own_work(std::size_t member) const;

 private:
  /// The borders between which a member is timed, and at which it is set on the common clock.
  struct Rounds {
    Index pinned = 0, first = 0, last = 0;
  };
  struct Transfer {
    bool joined = false;
    float recorded = 0, typical = 0;
  };

  const analysis::Outlines& outlines(Index member) const { return members_[member].result.outlines; }
  void join_meetings();
  void find_typical_transfers(Index member);
  Rounds find_rounds(Index member);
  std::optional<double> transfer_of(Index member, const analysis::Outline& outline,
                                    const analysis::Outline::Exchange& exchange, bool typical) const;
  std::vector<double> borders_alone(Index member, Index outline, bool with_exchanges) const;
  std::optional<double> share_of_recorded(Index member, const std::vector<double>& borders) const;

  const std::vector<Member>& members_;
  const Meetings& meetings_;
  std::vector<const Meeting*> joined_;
  ByCall<Transfer> transfers_;
  std::vector<Rounds> rounds_;
  double unjoined_ = 0;
};

}  // namespace whywait::job
