#include <algorithm>

#include "analyzer/analysis/tunables.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::size_t kErrorsOnTop = 2;

/// What bounds the members, said once for each kind of bound: a failure first, then a hang, then the most common.
std::vector<std::string> word_bounds(const job::Job& job) {
  using Kind = std::pair<analysis::Bound, bool>;  // And whether it is stuck.
  std::map<Kind, std::vector<std::size_t>> by_bound;
  for (std::size_t member = 0; member < job.members.size(); ++member) {
    const analysis::Verdict& verdict = job.members[member].result.verdict;
    by_bound[{verdict.bound, verdict.is_stuck()}].push_back(member);
  }
  std::vector<std::pair<Kind, std::vector<std::size_t>>> bounds(by_bound.begin(), by_bound.end());
  const auto rank = [](const auto& row) {
    return std::tuple(row.first.first == analysis::Bound::Failed, row.first.second, row.second.size());
  };
  std::stable_sort(bounds.begin(), bounds.end(), [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  std::vector<std::string> sentences;
  for (const auto& [bound, members] : bounds) {
    const bool has_straggler = job.straggler && std::ranges::binary_search(members, job.straggler->members.front());
    const job::Member& example = job.members[has_straggler ? job.straggler->members.front() : members.front()];
    const std::string alike = members.size() > 1 ? format("; the figures are {}'s", member_name(example)) : "";
    const std::string who = job.members.size() > 1 ? format(" (In {}{}.)", members_text(job, members), alike) : "";
    sentences.push_back(example.result.verdict.headline + who);
  }
  return sentences;
}

void write_trust(Document& document, const job::Job& job) {
  std::vector<std::string> limits = job_limits(job);
  std::ranges::copy(member_limits(job), std::back_inserter(limits));
  const std::optional<double> joint = joint_error(job, &job::InJob::error);
  std::optional<double> error;
  for (const job::Member& member : job.members) error = std::max(error, member.result.replay.held_out_error);
  if (limits.empty() && !error && !joint) return;
  document.section("limits", "How far to trust this", "");
  for (const std::string& limit : limits) document.item("Limit:", limit, Ink::Dim);
  if (joint && *joint <= analysis::kWorstReplayError) {
    return document.paragraph(
        format("Predictions come from a replay of the ranks together, which is off by {}. It is given each transfer's "
               "recorded time; with a typical time for each kind, it is off by {}.{}",
               percent_text(*joint), percent_or_dash(joint_error(job, &job::InJob::error_with_typical_transfers)),
               job.members.front().in_job.bounded ? " Waits for ranks and calls that it lacks stay as recorded." : ""),
        Ink::Dim);
  }
  if (!error) return;
  document.paragraph(format("Predictions come from a replay, which simulates the recorded calls. On iterations that it "
                            "was not fitted to, it is off by {} at most.",
                            percent_text(*error)),
                     Ink::Dim);
}

}  // namespace

void write_opening(Document& document, const std::vector<std::string>& errors, std::string_view title,
                   const analysis::Result& timed, std::string_view verdict) {
  document.gap();
  for (std::size_t at = 0; at < std::min(errors.size(), kErrorsOnTop); ++at)
    document.item("Error:", errors[at], Ink::Red);
  const std::string pace = pace_text(timed);
  document.title(pace.empty() ? std::string(title) : format("{}: {}", title, pace));
  document.verdict(verdict);
  for (std::size_t at = kErrorsOnTop; at < errors.size(); ++at)
    document.caution("Another error:", errors[at], Ink::Red);
}

void write_notes(Document& document, const job::Job& job) {
  for (const std::string& warning : job_warnings(job)) document.caution("Warning:", warning, Ink::Yellow);
  for (const std::string& note : job.notes) document.caution("Note:", note, Ink::Plain);
}

void write_job(Document& document, const job::Job& job, const TraceArguments& arguments) {
  const job::Member& first = job.members.front();
  const std::vector<std::string> bounds = word_bounds(job);
  write_opening(document, member_errors(job), job_title(job), first.result, bounds.front());
  if (job.straggler) document.caution("", job.straggler->text, Ink::Yellow);
  write_notes(document, job);
  for (const std::string& warning : member_warnings(job)) document.caution("Warning:", warning, Ink::Yellow);
  const auto failed = [](const job::Member& member) { return member.result.verdict.bound == analysis::Bound::Failed; };
  if (!std::all_of(job.members.begin(), job.members.end(), failed)) write_folded_findings(document, job, arguments);

  write_ranks(document, job);
  for (std::size_t at = 1; at < bounds.size(); ++at) document.paragraph(bounds[at], Ink::Plain);
  if (!job.straggler && job.members.size() > 1 && job.one_run)
    document.paragraph(
        job.missing_ranks.empty() ? "No straggler was found." : "No straggler was found among these ranks.",
        Ink::Plain);
  write_collectives(document, job);
  write_trust(document, job);
  const job::Member& of_interest = job.straggler ? job.members[job.straggler->members.front()] : first;
  if (arguments) document.command(format("whywait report {}", arguments(of_interest)));
}

}  // namespace whywait::report
