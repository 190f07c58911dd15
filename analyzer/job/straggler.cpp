#include "analyzer/job/straggler.hpp"

#include <cmath>

#include "analyzer/analysis/tunables.hpp"
#include "analyzer/job/job_gains.hpp"
#include "analyzer/job/lateness.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

using analysis::share_of;

constexpr double kLeastCost = 0.03;        // Of the steady part, where ranks wait for each other.
constexpr double kLeastLoneExcess = 0.10;  // Where they do not, and only their times compare.
constexpr double kAboutAsSlow = 0.75;      // Of the slowest one's lead.

enum class Evidence : std::uint8_t { Waiting, Communication, Duration };

bool communicates(const Member& member) {
  return !std::ranges::all_of(member.communication.series, &Series::is_peer_copy);
}

/// Even balanced stages wait for each other, so there the slow one need not wait much less than the rest.
bool is_a_pipeline(const Job& job) {
  double one_to_one = 0, all = 0;
  for (const Collective& collective : job.collectives) {
    const double waiting = collective.waiting_ns.value_or(0) * static_cast<double>(collective.participants);
    all += waiting;
    one_to_one += collective.one_to_one ? waiting : 0;
  }
  return 4 * one_to_one > all;
}

/// Where there is communication, a process that takes no part in it, such as a data loader, holds nobody up.
std::vector<std::size_t> contenders(const Job& job) {
  std::vector<std::size_t> all, communicating;
  for (std::size_t member = 0; member < job.members.size(); ++member) {
    all.push_back(member);
    if (communicates(job.members[member])) communicating.push_back(member);
  }
  return communicating.empty() ? all : communicating;
}

/// The larger, the more the member holds up the job.
double lateness(const Member& member, Evidence evidence, bool per_iteration) {
  if (evidence == Evidence::Waiting) return -waiting_share(member).value_or(0);
  return evidence == Evidence::Communication ? -communication_share(member) : unit_ns(member, per_iteration);
}

std::string how_late(Evidence evidence, double cost, double lead_ns, bool per_iteration) {
  const std::string amount =
      format("{}{} ({})", duration_text(lead_ns), per_iteration ? " per iteration" : "", percent_text(cost));
  if (evidence == Evidence::Waiting) return format("A typical peer waits {} longer for late ranks.", amount);
  if (evidence == Evidence::Communication) return format("A typical peer spends {} longer communicating.", amount);
  return format("A typical peer is done {} sooner.", amount);
}

/// A rank that is through as many iterations sooner than its peers holds none of them up.
void drop_the_quick(const std::vector<Member>& members, std::vector<std::size_t>& order) {
  constexpr double kQuick = 0.85;
  std::vector<std::size_t> by_time = order;
  std::ranges::sort(by_time, {}, [&](std::size_t member) { return unit_ns(members[member], true); });
  const Member& usual = members[by_time[by_time.size() / 2]];
  std::erase_if(order, [&](std::size_t member) {
    return members[member].result.iterations->spans.size() == usual.result.iterations->spans.size() &&
           unit_ns(members[member], true) < kQuick * unit_ns(usual, true);
  });
}

/// Gives the straggler its gain, and adds the ranks of `next_latest` that would hold the job up in its place.
void replay_on_time(const Job& job, const JointReplay& replay, std::span<const std::size_t> next_latest,
                    std::size_t typical, bool per_iteration, Straggler& straggler) {
  straggler.gain = gain_if_on_time(replay, job.members.size(), straggler.members, typical);
  if (!straggler.gain) return;
  std::vector<std::size_t> more = straggler.members;
  const double least_work = (1 + kLeastLoneExcess) * replay.own_work(typical);
  std::ranges::copy_if(next_latest, std::back_inserter(more),
                       [&](std::size_t member) { return replay.own_work(member) > least_work; });
  if (more.size() > straggler.members.size()) {
    const std::optional<double> gain = gain_if_on_time(replay, job.members.size(), more, typical);
    if (gain > *straggler.gain + kLeastCost) straggler.members = more, straggler.gain = gain;
  }
  // The replay holds the last iterations only. If those are unlike the rest, it still says how long a mended one takes.
  const double replayed =
      share_of(replay.round_ns(static_cast<Index>(typical)), unit_ns(job.members[typical], per_iteration));
  if (per_iteration && std::abs(replayed - 1) > kLeastCost)
    straggler.gain = std::clamp(1 - (1 - *straggler.gain) * replayed, 0.0, straggler.cost);
}

/// Keeping up is replayed as all of its work going quicker alike. In a pipeline, mending the late part gains more.
double gain_of_its_best_finding(const Job& job, std::size_t member) {
  double best = 0;
  for (const FoldedFinding& folded : job.findings) {
    if (folded.joint && folded.members == std::vector{member} && !folded.finding.is_ceiling() &&
        folded.finding.on_top_of.empty())
      best = std::max(best, folded.gain);
  }
  return best;
}

}  // namespace

std::optional<Straggler> find_straggler(const Job& job, const JointReplay* replay) {
  const std::vector<Member>& members = job.members;
  std::vector<std::size_t> order = contenders(job);
  const auto all = [&](auto holds) {
    return std::all_of(order.begin(), order.end(), [&](std::size_t member) { return bool(holds(members[member])); });
  };
  const bool split = all([](const Member& member) { return waiting_share(member); });
  const Evidence evidence = !all(communicates)                            ? Evidence::Duration
                            : split && job.collectives.front().waiting_ns ? Evidence::Waiting
                                                                          : Evidence::Communication;
  // Processes with neither ranks nor collectives in common may be doing different things.
  const bool ranked = all([](const Member& member) { return member.result.identity.rank; });
  if (order.size() < 2 || (evidence != Evidence::Waiting && !ranked)) return std::nullopt;

  const bool per_iteration =
      all([](const Member& member) { return member.pace && member.result.iterations->fill_window; });
  if (per_iteration && evidence == Evidence::Waiting) drop_the_quick(members, order);
  std::vector<double> late(members.size());
  for (const std::size_t member : order) late[member] = lateness(members[member], evidence, per_iteration);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return late[a] > late[b]; });
  const std::size_t slowest = order.front(), typical = order[order.size() / 2];

  const double lead = late[slowest] - late[typical];
  const bool by_duration = evidence == Evidence::Duration;
  Straggler straggler{.cost = by_duration ? share_of(lead, late[slowest]) : lead};
  if (straggler.cost < (by_duration ? kLeastLoneExcess : kLeastCost)) return std::nullopt;
  // When ranks take turns at being late, even the latest waits most of the time.
  if (evidence == Evidence::Waiting && lead < (is_a_pipeline(job) ? kLeastLoneExcess : -late[typical] / 2))
    return std::nullopt;
  if (evidence == Evidence::Communication && lead < -late[typical] / 4) return std::nullopt;

  std::vector<std::size_t> next_latest;
  for (const std::size_t member : order) {
    const double own_lead = late[member] - late[typical];
    // A saved result has no outlines, and remembers who was found by them.
    if (own_lead >= kAboutAsSlow * lead || members[member].in_job.gain_if_on_time) {
      straggler.members.push_back(member);
    } else if (own_lead >= kLeastCost) {
      next_latest.push_back(member);
    }
  }
  straggler.gain = members[slowest].in_job.gain_if_on_time;
  if (replay != nullptr && joint_error(job, &InJob::error).value_or(1) <= analysis::kWorstReplayError)
    replay_on_time(job, *replay, next_latest, typical, per_iteration, straggler);

  const double lead_ns = by_duration ? lead : lead * unit_ns(members[typical], per_iteration);
  straggler.text =
      format("The {} {}. {}", straggler.members.size() == 1 ? "straggler is" : "stragglers are",
             members_text(job, straggler.members), how_late(evidence, straggler.cost, lead_ns, per_iteration));
  // Ranks that share a GPU also come late because it was the other's turn, which no fix gains back.
  const bool shares_gpu = !sharers_of_a_gpu(job).empty();
  const std::optional<double> explained_ns =
      explain_lateness(members[slowest], members[typical], lead_ns, per_iteration, shares_gpu, straggler);
  if (shares_gpu && !explained_ns) return std::nullopt;
  Straggler last;
  explain_lateness(members[straggler.members.back()], members[typical], lead_ns, per_iteration, shares_gpu, last);
  if (last.cause != straggler.cause) straggler.text += last.text;
  if (shares_gpu && straggler.gain)
    straggler.gain = std::min(*straggler.gain, share_of(*explained_ns, unit_ns(members[slowest], per_iteration)));
  if (straggler.gain) straggler.gain = std::max(*straggler.gain, gain_of_its_best_finding(job, slowest));
  if (straggler.gain.value_or(kLeastCost) < kLeastCost) return std::nullopt;
  if (!straggler.gain) return straggler;
  const analysis::Result& result = members[typical].result;
  straggler.text +=
      format(" If {} kept up, the job would gain {}{}{} ({}).", straggler.members.size() == 1 ? "it" : "they",
             members[slowest].in_job.bounded ? "at most " : "",
             duration_text(*straggler.gain * unit_ns(members[typical], per_iteration) *
                           share_of(result.untraced_steady_ns, result.steady_ns)),
             per_iteration ? " per iteration" : "", percent_text(*straggler.gain));
  return straggler;
}

}  // namespace whywait::job
