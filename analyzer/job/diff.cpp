#include "analyzer/job/diff.hpp"

#include <cmath>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/tunables.hpp"
#include "analyzer/job/folding.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::DeviceResult;
using analysis::share_of;
using State = FindingChange::State;

/// The mean over the GPUs for which `value` gives something.
template <typename Value>
std::optional<double> mean_over_gpus(const Job& job, Value value) {
  double sum = 0, count = 0;
  for (const Member& member : job.members) {
    for (const DeviceResult& device : member.result.devices) {
      if (const std::optional<double> each = value(member, device)) sum += *each, ++count;
    }
  }
  return analysis::ratio(sum, count);
}

double stall_time(const Job& job, analysis::Cause cause, bool held, bool per_iteration) {
  const auto time = [&](const Member& member, const DeviceResult& device) {
    const analysis::Result& result = member.result;
    const auto total = static_cast<double>((held ? device.steady.held_ns : device.steady.stalls_ns)[cause]);
    return per_iteration ? share_of(total, result.iterations->spans.size()) : total;
  };
  return mean_over_gpus(job, time).value_or(0);
}

std::vector<StallChange> compare_stalls(const Job& before, const Job& after, const TimeChange& time, bool changed) {
  std::vector<StallChange> stalls;
  for (const bool held : {false, true}) {
    for (const analysis::Cause cause : analysis::kAllCauses) {
      StallChange stall{cause, held, stall_time(before, cause, held, !time.unit.empty()),
                        stall_time(after, cause, held, !time.unit.empty())};
      // Blame moves between causes from run to run, so by itself it is no change.
      // The noise of a run that has become much shorter would hide all that is left of it.
      const double scale = std::max({std::min(time.before_ns, time.after_ns), stall.before_ns, stall.after_ns});
      stall.changed =
          changed && std::abs(stall.after_ns - stall.before_ns) > scale * share_of(time.noise_ns, time.before_ns);
      if (stall.before_ns > 0 || stall.after_ns > 0) stalls.push_back(stall);
    }
  }
  std::stable_sort(stalls.begin(), stalls.end(), [](const StallChange& a, const StallChange& b) {
    return std::abs(a.after_ns - a.before_ns) > std::abs(b.after_ns - b.before_ns);
  });
  return stalls;
}

/// How alike two findings are, with lines and gains only breaking ties; 0 if they are not the same finding.
double likeness(const FoldedFinding& a, const FoldedFinding& b) {
  if (a.finding.kind != b.finding.kind) return 0;
  double shared = a.finding.sites.empty() && b.finding.sites.empty() ? 1 : 0, same_line = 0;
  for (const analysis::Place& ours : a.finding.sites) {
    for (const analysis::Place& theirs : b.finding.sites) {
      if (ours.function != theirs.function || ours.api != theirs.api) continue;
      shared = 1;
      if (ours.line == theirs.line && file_name(ours.file) == file_name(theirs.file)) same_line = 1;
    }
  }
  return shared * (4 + same_line - std::min(1.0, std::abs(a.gain - b.gain)));
}

/// A finding of ranks that the other run lacks has neither come nor gone.
std::vector<FoldedFinding> comparable_findings(const Job& job, const Job& other) {
  const auto is_missing = [&](std::size_t member) {
    return std::ranges::binary_search(other.missing_ranks, job.members[member].result.identity.rank.value_or(-1));
  };
  std::vector<FoldedFinding> findings = job.findings;
  std::erase_if(findings, [&](const FoldedFinding& folded) {
    return folded.futile || std::ranges::all_of(folded.members, is_missing);
  });
  return findings;
}

std::vector<FindingChange> compare_findings(const std::vector<FoldedFinding>& before,
                                            const std::vector<FoldedFinding>& after, const TimeChange& time) {
  std::vector<FindingChange> changes;
  for (const FoldedFinding& finding : before) changes.push_back({State::Gone, finding});
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t old = 0; old < before.size(); ++old) {
    for (std::size_t now = 0; now < after.size(); ++now) {
      if (const double score = likeness(before[old], after[now]); score > 0) pairs.emplace_back(-score, old, now);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  std::vector<bool> taken(after.size());
  std::set<int> staying;
  for (const auto& [score, old, now] : pairs) {
    if (changes[old].after || taken[now]) continue;
    taken[now] = true;
    staying.insert(after[now].finding.number);
    changes[old].state = State::Stays;
    changes[old].after = after[now];
  }
  for (std::size_t now = 0; now < taken.size(); ++now) {
    // Another way to mend what is still there is no news.
    const std::vector<int>& alternatives = after[now].finding.instead_of;
    if (!taken[now] &&
        std::none_of(alternatives.begin(), alternatives.end(), [&](int number) { return staying.contains(number); }))
      changes.push_back({State::New, std::nullopt, after[now]});
  }
  for (FindingChange& change : changes) {
    if (change.state == State::Stays || time.change != Change::None) continue;
    const FoldedFinding& lone = change.before ? *change.before : *change.after;
    const double threshold = lone.finding.conditional() ? analysis::kLeastUncheckedGain : analysis::kLeastGain;
    if (lone.gain < threshold + share_of(time.noise_ns, time.before_ns)) change.state = State::Borderline;
  }
  return changes;
}

Prediction::Outcome judge(const Prediction& prediction, const TimeChange& time) {
  using Outcome = Prediction::Outcome;
  const double gained = time.before_ns - time.after_ns;
  if (time.change != Change::Faster)
    return gained + time.noise_ns < prediction.gain_low_ns || time.change == Change::Slower ? Outcome::Missed
                                                                                            : Outcome::WithinNoise;
  // Half the noise: the question is no longer whether anything changed, and a wide margin would flatter the prediction.
  const double margin = time.noise_ns / 2;
  if (gained > prediction.gain_high_ns + margin) return Outcome::Exceeded;
  return gained + margin >= prediction.gain_low_ns ? Outcome::Arrived : Outcome::InPart;
}

std::optional<Prediction> recall_prediction(const Job& before, const Diff& diff) {
  const std::vector<FindingChange>& changes = diff.findings;
  const TimeChange& time = diff.time;
  // Changes that gain only together promise nothing until all are made.
  std::set<int> settled;
  for (const FindingChange& change : changes) {
    if (change.before && change.state != State::Gone) settled.insert(change.before->finding.number);
  }
  const auto scale_of = [&](const FoldedFinding& folded) {
    const analysis::Result& result = before.members[folded.typical].result;
    return time.unit.empty() ? share_of(diff.before.steady_ns, result.untraced_steady_ns)
                             : share_of(1, result.iterations->spans.size());
  };
  // Alternatives all go when one is made. It is taken to be the one whose gain is nearest.
  std::vector<const FoldedFinding*> gone;
  for (const FindingChange& change : changes) {
    if (change.state == State::Gone) gone.push_back(&*change.before);
  }
  const auto miss = [&](const FoldedFinding* folded) {
    return std::abs(scale_of(*folded) * static_cast<double>(folded->finding.gain_ns) -
                    (time.before_ns - time.after_ns));
  };
  std::stable_sort(gone.begin(), gone.end(), [&](auto a, auto b) { return miss(a) < miss(b); });
  std::optional<Prediction> sum;
  for (const FoldedFinding* folded : gone) {
    const analysis::Finding& finding = folded->finding;
    if (!settled.insert(finding.number).second) continue;
    settled.insert(finding.instead_of.begin(), finding.instead_of.end());
    const double scale = scale_of(*folded);
    if (!sum) sum.emplace();
    sum->gain_ns += scale * static_cast<double>(finding.gain_ns);
    sum->gain_low_ns += scale * static_cast<double>(finding.gain_low_ns);
    sum->gain_high_ns += scale * static_cast<double>(finding.gain_high_ns);
    sum->unchecked = sum->unchecked || finding.safety == analysis::Safety::Unchecked;
    sum->upper_bound = sum->upper_bound || finding.upper_bound;
  }
  if (sum) sum->outcome = judge(*sum, time);
  return sum;
}

/// Nothing unless both runs have buffers: a pair that was never in order may be meant that way.
std::vector<analysis::UnorderedWrite> find_new_races(const Job& before, const Job& after) {
  std::set<std::string> known, said;
  for (const Member& member : before.members) {
    if (!member.result.unordered_writes) return {};
    for (const analysis::UnorderedWrite& write : *member.result.unordered_writes) known.insert(write.pair);
  }
  std::vector<analysis::UnorderedWrite> races;
  for (const Member& member : after.members) {
    for (const analysis::UnorderedWrite& write : member.result.unordered_writes.value_or(decltype(races)())) {
      if (!known.contains(write.pair) && said.insert(write.text).second) races.push_back(write);
    }
  }
  return races;
}

std::vector<std::string> list_caveats(const Job& before, const Job& after, const Diff& diff) {
  std::vector<std::string> caveats;
  for (const std::string& change : diff.other_work)
    caveats.push_back(format("The runs do different work: {}.", change));
  for (const analysis::UnorderedWrite& race : std::span(diff.races).first(std::min(diff.races.size(), kRacesWorded)))
    caveats.push_back(format("The second run has lost an ordering that protected a write: {}", race.text));
  const auto is_split_kernel = [](const FindingChange& change) {
    return change.state == State::Gone && change.before->finding.kind == "overlap_halo";
  };
  if (!caveats.empty() && std::ranges::any_of(diff.findings, is_split_kernel))
    caveats.emplace_back(
        "A kernel whose edges and interior are launched apart has more launches, which write one buffer "
        "in no order. That is safe if they keep to different cells.");
  if (after.straggler && !before.straggler) caveats.push_back("Only in the second run: " + after.straggler->text);
  if (!diff.time.caveat.empty()) caveats.push_back(diff.time.caveat);
  if (std::string idle = compare_idle_time(diff.before, diff.after); !idle.empty()) caveats.push_back(std::move(idle));
  if (diff.before.first_format && before.members.front().saved.empty() != after.members.front().saved.empty())
    caveats.emplace_back("One run is a saved result of format 1, so a finding may differ only because the rules do.");
  if (diff.before.gpu != diff.after.gpu && !diff.before.gpu.empty() && !diff.after.gpu.empty())
    caveats.push_back(format("The runs are from different GPUs: {} and {}.", diff.before.gpu, diff.after.gpu));
  if (diff.before.source != diff.after.source)
    caveats.push_back(format("The runs are from different tracers, {} and {}, whose own costs differ.",
                             source_key(diff.before.source), source_key(diff.after.source)));
  if (before.members.size() != after.members.size())
    caveats.push_back(format("The runs have {} and {} processes.", before.members.size(), after.members.size()));
  return caveats;
}

}  // namespace

Diff compare(const Job& before, const Job& after, std::optional<double> noise) {
  Diff diff{time_job(before), time_job(after)};
  for (const auto& [job, side] : {std::pair(&before, "before"), {&after, "after"}}) {
    for (const Member& member : job->members) {
      const analysis::Verdict& verdict = member.result.verdict;
      if (!verdict.went_wrong()) continue;
      diff.failed = diff.changed = true;
      diff.caveats.push_back(
          format("The run {} {}, so nothing is compared.", side, verdict.is_stuck() ? "was stuck" : "failed"));
      return diff;
    }
  }
  diff.time = compare_times(diff.before, diff.after, noise);
  diff.other_work = compare_work(diff.before, diff.after, diff.time);
  for (const analysis::Pairing pairing : analysis::kPairings) {
    const auto achieved = [&](const Member&, const DeviceResult& device) {
      return device.steady.overlap[pairing].achieved;
    };
    diff.overlaps.push_back({pairing, mean_over_gpus(before, achieved), mean_over_gpus(after, achieved)});
  }
  diff.findings = compare_findings(comparable_findings(before, after), comparable_findings(after, before), diff.time);
  diff.new_blockers = find_new_blockers(after, accept_sites(before));
  diff.gone_blockers = find_new_blockers(before, accept_sites(after));
  diff.prediction = recall_prediction(before, diff);
  diff.races = find_new_races(before, after);
  diff.caveats = list_caveats(before, after, diff);
  diff.changed = diff.time.change != Change::None || !diff.races.empty() || !diff.new_blockers.empty() ||
                 !diff.gone_blockers.empty() ||
                 std::any_of(diff.findings.begin(), diff.findings.end(), [](const FindingChange& change) {
                   return change.state == State::Gone || change.state == State::New;
                 });
  diff.stalls = compare_stalls(before, after, diff.time, diff.changed);
  return diff;
}

}  // namespace whywait::job
