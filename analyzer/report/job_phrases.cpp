#include "analyzer/report/job_phrases.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyzer/analysis/tunables.hpp"
#include "analyzer/job/lateness.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::size_t kUnreadableShown = 5;

/// Sentences that differ only in their counts are one; the first member's stands for all.
template <typename Sentences>
std::vector<std::string> said_once(const job::Job& job, Sentences sentences_of) {
  std::map<std::string, std::size_t> rows;
  std::vector<std::pair<std::string, std::vector<std::size_t>>> said;
  std::set<std::size_t> varying;
  for (std::size_t member = 0; member < job.members.size(); ++member) {
    for (const std::string& sentence : sentences_of(job.members[member].result)) {
      std::string pattern = sentence;
      std::erase_if(pattern, [](char letter) { return (letter >= '0' && letter <= '9') || letter == ','; });
      const auto [row, is_new] = rows.try_emplace(pattern, said.size());
      if (is_new) said.push_back({sentence, {}});
      auto& [first, members] = said[row->second];
      if (sentence != first) varying.insert(row->second);
      if (members.empty() || members.back() != member) members.push_back(member);
    }
  }
  std::vector<std::string> lines;
  for (std::size_t row = 0; row < said.size(); ++row) {
    const auto& [sentence, members] = said[row];
    const std::string example = varying.contains(row) ? ", as in " + member_name(job.members[members.front()]) : "";
    lines.push_back(job.members.size() == 1 ? sentence
                                            : format("In {}{}: {}", members_text(job, members), example, sentence));
  }
  return lines;
}

}  // namespace

std::string job_title(const job::Job& job) {
  if (job.members.size() == 1) return process_title(job.members.front().result);
  analysis::Result program{.identity = job.members.front().result.identity};
  program.identity.rank.reset();
  program.identity.pid.reset();
  std::set<std::string> hosts;
  std::set<std::optional<int>> ranks;
  for (const job::Member& member : job.members) {
    hosts.insert(member.result.identity.host);
    ranks.insert(member.result.identity.rank);
  }
  const bool ranked = ranks.size() == job.members.size() && !ranks.contains(std::nullopt);
  return format("{}  {}{}", program.identity.command.empty() ? "Job" : process_title(program),
                ranked ? count_text(ranks.size(), "rank") : count_text(job.members.size(), "process", "processes"),
                hosts.contains("") ? "" : " on " + count_text(hosts.size(), "host"));
}

std::vector<std::string> job_warnings(const job::Job& job) {
  std::vector<std::string> warnings;
  if (!job.missing_ranks.empty()) {
    const bool one = job.missing_ranks.size() == 1;
    warnings.push_back(format("Of {} ranks, {} {} {} missing, so this is not the whole job.", *job.world_size,
                              one ? "rank" : "ranks", job::ranks_text(job.missing_ranks), one ? "is" : "are"));
  }
  if (!job.one_run) warnings.emplace_back("These traces are from different runs, so they are not taken as one job.");
  for (std::size_t at = 0; at < std::min(job.unreadable.size(), kUnreadableShown); ++at)
    warnings.push_back("Left out: " + job.unreadable[at]);
  if (job.unreadable.size() > kUnreadableShown)
    warnings.push_back(
        format("Left out: {} more; --format json lists them.", job.unreadable.size() - kUnreadableShown));
  return warnings;
}

std::vector<std::string> member_warnings(const job::Job& job) { return said_once(job, all_warnings); }

std::vector<std::string> member_errors(const job::Job& job) { return said_once(job, error_sentences); }

std::vector<std::string> member_limits(const job::Job& job) {
  return said_once(job, [](const analysis::Result& result) { return result.limits; });
}

std::vector<std::string> job_limits(const job::Job& job) {
  constexpr double kMuchUnexplained = 0.1, kUnlikePace = 1.2;
  if (!job.one_run || job.members.size() < 2 || job.collectives.empty()) return {};
  std::vector<std::string> limits;
  if (const std::vector<std::size_t> sharers = sharers_of_a_gpu(job); !sharers.empty())
    limits.push_back(
        format("One GPU is shared by {}. Their turns on it are replayed as they fell, though a change would move them.",
               members_text(job, sharers)));
  const auto pace = [](const job::Member& member) { return job::unit_ns(member, true); };
  if (std::ranges::all_of(job.members, [](const job::Member& member) {
        return member.result.iterations && !member.communication.series.empty();
      })) {
    const auto [quickest, slowest] = std::ranges::minmax_element(job.members, {}, pace);
    if (pace(*slowest) > kUnlikePace * pace(*quickest))
      limits.push_back(
          format("An iteration takes {} in {} and {} in {}, though the ranks exchange data. Their traces may cover "
                 "different iterations, or runs.",
                 duration_text(pace(*quickest)), member_name(*quickest), duration_text(pace(*slowest)),
                 member_name(*slowest)));
  }
  double unexplained = 1;
  for (const job::Member& member : job.members) {
    if (!member.communication.series.empty()) unexplained = std::min(unexplained, transfer_share(member));
  }
  if (!job.missing_ranks.empty() && unexplained >= kMuchUnexplained)
    limits.push_back(
        format("For {} of the time or more, each rank here is communicating and not waiting for another that is here. "
               "That is either transfer or a wait for {} {}, which may be the straggler.",
               percent_text(unexplained), job.missing_ranks.size() == 1 ? "rank" : "one of ranks",
               job::ranks_text(job.missing_ranks)));
  const auto is_own = [](const job::FoldedFinding& folded) { return !folded.joint && folded.finding.upper_bound; };
  if (std::ranges::any_of(job.findings, is_own)) {
    const std::optional<double> error = joint_error(job, &job::InJob::error);
    limits.push_back(
        format("A gain that depends on the other ranks is one rank's own: {}.",
               !error ? "the ranks have no iteration in common whose calls pair up"
               : *error > analysis::kWorstReplayError
                   ? format("replayed together, the ranks are off by {}", percent_text(*error))
                   : "that change does not show in the last iterations, which are those that are replayed together"));
  }
  return limits;
}

std::string collective_title(const job::Collective& collective) {
  return collective.where.empty() ? collective.name : format("{} ({})", collective.name, collective.where);
}

std::string signed_percent_text(double share) {
  if (std::abs(share) < 0.0005) return "0%";
  return (share < 0 ? "-" : "+") + percent_text(std::abs(share));
}

std::string percent_or_dash(std::optional<double> share) { return share ? percent_text(*share) : "-"; }

}  // namespace whywait::report
