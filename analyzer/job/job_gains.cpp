#include "analyzer/job/job_gains.hpp"

#include <cmath>

#include "analyzer/analysis/tunables.hpp"

namespace whywait::job {
namespace {

using analysis::Outlines;
using analysis::share_of;
using Setting = JointReplay::Setting;

/// Each costs a replay of all the ranks, and each rank may have findings of its own.
constexpr std::size_t kMostFindingsReplayed = 24;
/// With more of the time in exchanges that no peer's trace explains, a gain stays a bound.
constexpr double kMostUnexplained = 0.1;
/// What costs this much less in the outlined rounds than in all of them is too rare to be judged there.
constexpr double kLeastOutlinedGain = 1.0 / 3;

/// A job takes as long as its slowest rank.
std::optional<double> job_time(const JointReplay& replay, const Setting& setting) {
  const std::vector<std::optional<double>> shares = replay.run(setting);
  std::optional<double> longest;
  for (std::size_t member = 0; member < shares.size(); ++member) {
    if (!setting.parts[member].keeps_up) longest = std::max(longest, shares[member]);
  }
  return longest;
}

class Scorer {
 public:
  Scorer(Job& job, const JointReplay& replay)
      : job_(job), replay_(replay), unedited_{std::vector<JointReplay::Part>(job.members.size())}, taken_(unedited_) {}

  void measure_errors() const {
    const std::vector<JointReplay::Part> traced(job_.members.size(), {Outlines::kTraced});
    const auto as_recorded = replay_.run({traced}), typical = replay_.run({traced, true});
    for (std::size_t member = 0; member < job_.members.size(); ++member) {
      if (!as_recorded[member] || !typical[member]) continue;
      job_.members[member].in_job.error = std::abs(*as_recorded[member] - 1);
      job_.members[member].in_job.error_with_typical_transfers = std::abs(*typical[member] - 1);
    }
  }

  void score_findings() {
    untraced_ = job_time(replay_, unedited_).value_or(0);
    std::vector<const FoldedFinding*> waiting;
    for (std::size_t at = 0; at < std::min(job_.findings.size(), kMostFindingsReplayed); ++at) {
      const FoldedFinding& folded = job_.findings[at];
      const std::optional<InJob::Gain> gain = score(folded, unedited_);
      if (!gain) continue;
      keep(folded, *gain);
      if (gain->expected < analysis::kLeastGain) waiting.push_back(&folded);
    }
    // One rank's fix may be worth making once another's has been.
    for (const FoldedFinding* folded : waiting) {
      std::optional<InJob::Gain> gain = score(*folded, taken_);
      if (!gain || gain->expected < analysis::kLeastGain) continue;
      gain->after_others = true;
      keep(*folded, *gain);
    }
  }

 private:
  const Outlines& outlines(std::size_t member) const { return job_.members[member].result.outlines; }

  Setting made(const FoldedFinding& folded, Setting setting, Index Outlines::Change::*outline) const {
    for (std::size_t at = 0; at < folded.members.size(); ++at) {
      const Outlines& own = outlines(folded.members[at]);
      if (!own.all.empty()) setting.parts[folded.members[at]].outline = own.changes[folded.own[at]].*outline;
    }
    return setting;
  }

  /// The outlines hold only some rounds, so they say what share of a member's own gain reaches the job.
  std::optional<InJob::Gain> score(const FoldedFinding& folded, const Setting& others) const {
    const auto typical = static_cast<Index>(folded.typical);
    const analysis::Result& result = job_.members[typical].result;
    const auto unedited = replay_.run_alone(typical, Outlines::kUntraced);
    if (!unedited) return std::nullopt;
    const analysis::Finding& finding = result.findings[folded.typical_row()];
    const Outlines::Change& change = outlines(typical).changes[folded.typical_row()];
    const double own = share_of(finding.gain_ns, result.untraced_steady_ns);
    const double outlined = share_of(
        replay_.run_alone(typical, change.before).value_or(0) - replay_.run_alone(typical, change.after).value_or(0),
        *unedited);
    const auto before = job_time(replay_, made(folded, others, &Outlines::Change::before));
    const auto after = job_time(replay_, made(folded, others, &Outlines::Change::after));
    if (!before || !after || outlined <= kLeastOutlinedGain * own) return std::nullopt;
    const double most = share_of(*before, untraced_);
    const double gain = std::clamp(share_of(*before - *after, untraced_) * own / outlined, 0.0, most);
    // Where the others limit it, a better outcome for these ranks gains the job no more.
    const double high =
        gain < (1 - analysis::kNeedlessShare) * own ? gain : gain * share_of(finding.gain_high_ns, finding.gain_ns);
    return InJob::Gain{gain, gain * share_of(change.gain_low_ns, finding.gain_ns), std::min(high, most)};
  }

  void keep(const FoldedFinding& folded, InJob::Gain gain) {
    for (std::size_t at = 0; at < folded.members.size(); ++at)
      job_.members[folded.members[at]].in_job.findings[folded.own[at]] = gain;
    if (gain.expected < analysis::kLeastGain || folded.finding.is_ceiling()) return;
    const Setting before = made(folded, taken_, &Outlines::Change::before),
                  after = made(folded, taken_, &Outlines::Change::after);
    for (const std::size_t member : folded.members) {
      if (taken_.parts[member].outline == before.parts[member].outline) taken_.parts[member] = after.parts[member];
    }
  }

  Job& job_;
  const JointReplay& replay_;
  const Setting unedited_;
  Setting taken_;
  double untraced_ = 0;
};

}  // namespace

void score_in_job(Job& job, const JointReplay& replay, bool lacks_ranks) {
  const bool bounded =
      lacks_ranks || !job.missing_ranks.empty() || !job.unreadable.empty() || replay.unjoined() > kMostUnexplained;
  for (Member& member : job.members) {
    member.in_job = {.bounded = bounded};
    member.in_job.findings.resize(member.result.findings.size());
  }
  Scorer scorer(job, replay);
  scorer.measure_errors();
  if (const auto error = joint_error(job, &InJob::error); error && *error <= analysis::kWorstReplayError)
    scorer.score_findings();
}

std::optional<double> gain_if_on_time(const JointReplay& replay, std::size_t members, std::span<const std::size_t> late,
                                      std::size_t peer) {
  Setting setting{std::vector<JointReplay::Part>(members)};
  const std::optional<double> before = job_time(replay, setting);
  const double peers_work = replay.own_work(peer);
  if (!before || peers_work <= 0) return std::nullopt;
  for (const std::size_t member : late)
    setting.parts[member].keeps_up = std::min(1.0, analysis::ratio(peers_work, replay.own_work(member)).value_or(1));
  const std::optional<double> after = job_time(replay, setting);
  return after ? std::optional(std::max(0.0, 1 - share_of(*after, *before))) : std::nullopt;
}

}  // namespace whywait::job
