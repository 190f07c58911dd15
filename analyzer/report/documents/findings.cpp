#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/tunables.hpp"
#include "analyzer/job/folding.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using analysis::Finding;
using analysis::Result;
using analysis::share_of;

/// A finding, and whose figures it has.
struct Listed {
  const Finding* finding = nullptr;
  std::size_t member = 0, row = 0;
  std::string scope;
};

Card::Change word_change(const Listed& listed, const job::Job& job, const TraceArguments& arguments) {
  const Finding& finding = *listed.finding;
  Card::Change change{.fix = finding.fix,
                      .cause = cause_key(finding.cause),
                      .safety = safety_text(finding.safety),
                      .conditional = finding.conditional(),
                      .diagnosis = finding.diagnosis,
                      .code = finding.change,
                      .condition_label = finding.conditional() ? "Only if:" : "Assumes:",
                      .condition = finding.assumes,
                      .process = listed.member,
                      .row = listed.row};
  for (const analysis::Place& site : finding.sites) change.sites.push_back(site_text(site));
  if (finding.worst.waiter != model::kNone)
    change.command = explain_command(arguments, job.members[listed.member], analysis::op_id(finding.worst.waiter));
  return change;
}

std::string predicted_title(const Finding& finding) {
  std::vector<int> numbers = finding.on_top_of;
  numbers.push_back(finding.number);
  std::sort(numbers.begin(), numbers.end());
  std::string title = numbers.size() > 1 ? "Predicted after fixes" : "Predicted after fix";
  for (const int number : numbers) title += format("{} {}", number == numbers.front() ? "" : " and", number);
  return title;
}

Card word_card(const std::vector<Listed>& together, const job::Job& job, const TraceArguments& arguments) {
  const Finding& first = *together.front().finding;
  const Result& result = job.members[together.front().member].result;
  const model::Time before = first.predicted_ns + first.gain_ns;
  const double gain = share_of(per_iteration(result, before) - per_iteration(result, first.predicted_ns),
                               per_iteration(result, before));
  Card card{.number = first.number,
            .gain = gain,
            .saving = "-" + percent_text(gain),
            .times = change_text(result, before, first.predicted_ns),
            .range = gain_text(result, first) + relation_text(first),
            .scope = together.front().scope,
            .predicted = predicted_title(first),
            .upper_bound = first.upper_bound};
  analysis::Safety least_safe = analysis::Safety::KeepsOrder;
  for (const Listed& listed : together) {
    Card::Change& change = card.changes.emplace_back(word_change(listed, job, arguments));
    if (together.size() > 1) change.letter = std::string(1, static_cast<char>('a' + (card.changes.size() - 1) % 26));
    least_safe = std::max(least_safe, listed.finding->safety);
  }
  card.title = together.size() == 1 ? card.changes.front().title()
                                    : format("Make these {} changes, which need each other ({})", together.size(),
                                             safety_text(least_safe));
  return card;
}

void write_cards(Document& document, const std::vector<Listed>& all, const job::Job& job,
                 const TraceArguments& arguments) {
  std::map<int, std::vector<Listed>> by_number;
  for (const Listed& listed : all) by_number[listed.finding->number].push_back(listed);
  document.section(kFindingsSection, "Findings", by_number.size() > 1 ? "largest gain first" : "");
  if (all.empty()) document.paragraph("No findings: no change that whywait can predict is worth making.", Ink::Bold);
  for (const auto& [number, together] : by_number) document.card(word_card(together, job, arguments));
}

/// Left out where that would repeat one finding.
void write_combined_gains(Document& document, const Result& result) {
  const auto stacked = [](const Finding& finding) { return !finding.on_top_of.empty(); };
  if (std::none_of(result.findings.begin(), result.findings.end(), stacked)) return;
  document.gap();
  if (result.best_ns < result.untraced_ns)
    document.item("With all that keep the program's order:", change_text(result, result.untraced_ns, result.best_ns),
                  Ink::Green);
  if (result.best_conditional_ns < result.best_ns)
    document.item("With all of them:", change_text(result, result.untraced_ns, result.best_conditional_ns), Ink::Green);
}

void write_dismissed(Document& document, const job::Member& member, const TraceArguments& arguments) {
  const Result& result = member.result;
  if (!result.dismissed.empty()) document.gap();
  for (const analysis::Dismissed& dismissed : result.dismissed) {
    const double gain = share_of(dismissed.gain_ns, result.untraced_steady_ns);
    const std::string text = format("{}{}{}: {} {}.{}", dismissed.fix, dismissed.where.empty() ? "" : ", at ",
                                    dismissed.where, dismissed.refused ? "would gain" : "gains", percent_text(gain),
                                    dismissed.refused || gain >= analysis::kLeastGain ? " " + dismissed.reason : "");
    document.item(dismissed.refused ? "Not safe to change:" : "Not worth changing:", text, Ink::Plain);
    document.command(explain_command(arguments, member, dismissed.explain));
  }
}

std::string who_has_it(const job::Job& job, const job::FoldedFinding& folded) {
  std::string who = members_text(job, folded.members);
  if (folded.joint) return who + "; the gain is the whole job's";
  if (folded.members.size() == 1) return who;
  const std::string least = percent_text(folded.least_gain), most = percent_text(folded.most_gain);
  return format("{}, gaining {}; the figures are those of {}", who, least == most ? most : least + " to " + most,
                member_name(job.members[folded.typical]));
}

}  // namespace

std::string explain_command(const TraceArguments& arguments, const job::Member& member, std::string_view what) {
  return !arguments || what.empty() ? "" : format("whywait explain {} {}", arguments(member), what);
}

void write_own_findings(Document& document, const job::Job& job, std::size_t member, const ProcessSetting& setting) {
  const Result& result = job.members[member].result;
  const std::vector<Finding> findings = setting.within_job ? numbered_as_in_job(job, member) : result.findings;
  std::vector<Listed> all;
  all.reserve(findings.size());
  for (const Finding& finding : findings) all.push_back({&finding, member, all.size()});
  write_cards(document, all, job, setting.arguments);
  write_combined_gains(document, result);
  write_dismissed(document, job.members[member], setting.arguments);
}

void write_folded_findings(Document& document, const job::Job& job, const TraceArguments& arguments) {
  std::vector<Listed> all;
  for (const job::FoldedFinding& folded : job.findings) {
    if (!folded.futile)
      all.push_back({&folded.finding, folded.typical, folded.typical_row(),
                     job.members.size() > 1 ? who_has_it(job, folded) : ""});
  }
  write_cards(document, all, job, arguments);
  if (all.size() < job.findings.size()) document.gap();
  for (const job::FoldedFinding& folded : job.findings) {
    if (!folded.futile) continue;
    document.item(
        "Not worth changing:",
        format("{}{}, in {}: the job gains {}, since the time saved goes into waiting for other ranks.",
               folded.finding.fix, folded.finding.sites.empty() ? "" : ", at " + folded.finding.sites.front().label,
               members_text(job, folded.members), percent_text(folded.gain)),
        Ink::Plain);
  }
}

}  // namespace whywait::report
