#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using job::FindingChange;

std::string per_unit(const job::TimeChange& time) { return time.unit.empty() ? "" : " per " + time.unit; }

std::string diff_headline(const job::Diff& diff) {
  const job::TimeChange& time = diff.time;
  const char* verdict = time.change == job::Change::Faster   ? "Faster"
                        : time.change == job::Change::Slower ? "Slower"
                        : diff.changed                       ? "The same time, within noise"
                                                             : "No change";
  return format("{}: {} -> {}{} ({}, noise {})", verdict, duration_text(time.before_ns), duration_text(time.after_ns),
                per_unit(time), signed_percent_text(analysis::share_of(time.after_ns - time.before_ns, time.before_ns)),
                percent_text(analysis::share_of(time.noise_ns, time.before_ns)));
}

void write_side(Document& document, std::string_view label, const job::Job& job, const job::Timing& timing) {
  const std::string& path = job.members.front().result.identity.path;
  const std::string each =
      timing.iterations == 0 ? "" : ", " + count_text(timing.iterations + timing.pace.warm_up, "iteration");
  document.item(label, format("{}{}{}", job_title(job), each, job.members.size() == 1 ? ", in " + path : ""),
                Ink::Plain);
  for (const std::string& error : member_errors(job)) document.item("Error:", error, Ink::Red);
  for (const std::string& note : job.notes) document.item("Note:", note, Ink::Plain);
  for (const std::string& warning : job_warnings(job)) document.item("Warning:", warning, Ink::Yellow);
  for (const std::string& warning : member_warnings(job)) document.item("Warning:", warning, Ink::Yellow);
}

std::string prediction_sentence(const job::Prediction& prediction, const job::Diff& diff) {
  const job::TimeChange& time = diff.time;
  static constexpr std::array kOutcomes{"The predicted gain arrived", "More than the predicted gain arrived",
                                        "Part of the predicted gain arrived", "The predicted gain did not arrive",
                                        "The predicted gain is too small to tell from the noise"};
  const double gained = time.before_ns - time.after_ns;
  const std::string promised =
      prediction.upper_bound ? "at most " + duration_text(prediction.gain_ns)
                             : format("{} ({} to {})", duration_text(prediction.gain_ns),
                                      duration_text(prediction.gain_low_ns), duration_text(prediction.gain_high_ns));
  std::string outcome = kOutcomes[static_cast<std::size_t>(prediction.outcome)];
  if (!diff.other_work.empty() || !diff.races.empty()) {
    outcome.front() = static_cast<char>(std::tolower(outcome.front()));
    outcome = format("{}, so check the results first. If they are right, {}",
                     diff.races.empty() ? "The runs do different work" : "The second run may race", outcome);
  }
  return format("{}: the findings that are gone promised {}{}, and the run {} {}.{}", outcome, promised, per_unit(time),
                gained < 0 ? "lost" : "gained", duration_text(std::abs(gained)),
                prediction.unchecked && diff.races.empty() ? " The change was unchecked, and this does not show it to "
                                                             "be safe: the first run's report says what has to hold."
                                                           : "");
}

void write_finding_change(Document& document, const job::Job& own, const FindingChange& change) {
  const job::FoldedFinding& folded = change.after ? *change.after : *change.before;
  const analysis::Finding& finding = folded.finding;
  const std::string text = format("{}. {} [{}]{}", finding.number, finding.fix, cause_key(finding.cause),
                                  finding.sites.empty() ? "" : ", at " + finding.sites.front().label);
  const auto same_number = [&](const job::FoldedFinding& other) { return other.finding.number == finding.number; };
  const bool joint = std::count_if(own.findings.begin(), own.findings.end(), same_number) > 1;
  const std::string gain =
      format("{}{}{}", percent_text(folded.gain), joint ? format(" with all that are numbered {}", finding.number) : "",
             relation_text(finding));
  switch (change.state) {
    case FindingChange::State::Gone:
      return document.item("Gone: ", format("{}; it was worth {}", text, gain), Ink::Green);
    case FindingChange::State::New: return document.item("New:  ", format("{}; it is worth {}", text, gain), Ink::Red);
    case FindingChange::State::Stays:
      return document.item("Stays:", format("{}; worth {}, now {}", text, percent_text(change.before->gain), gain),
                           Ink::Plain);
    case FindingChange::State::Borderline:
      return document.item("Noise:",
                           format("{}; worth {} {}, which is too near the threshold to call a change", text, gain,
                                  change.after ? "after" : "before"),
                           Ink::Dim);
  }
}

void write_measures(Document& document, const job::Diff& diff) {
  Table overlaps{{{"overlap achieved", false}, {"before"}, {"after"}}};
  for (const job::OverlapChange& overlap : diff.overlaps) {
    if (!overlap.before && !overlap.after) continue;
    overlaps.rows.push_back(
        {std::string(pairing_title(overlap.pairing)), percent_or_dash(overlap.before), percent_or_dash(overlap.after)});
  }
  Table stalls{{{"stalls" + per_unit(diff.time) + ", as traced", false}, {"before"}, {"after"}, {"change"}}};
  for (const job::StallChange& stall : diff.stalls) {
    if (std::max(stall.before_ns, stall.after_ns) < 0.005 * diff.time.before_ns) continue;
    const double change = stall.after_ns - stall.before_ns;
    stalls.rows.push_back({format("{}{}", cause_key(stall.cause), stall.held ? " (ready, but held)" : ""),
                           duration_text(stall.before_ns), duration_text(stall.after_ns),
                           stall.changed ? (change > 0 ? "+" : "") + duration_text(change) : "in noise"});
  }
  for (const Table* table : {&overlaps, &stalls}) {
    document.gap();
    if (!table->rows.empty()) document.table(*table);
  }
}

}  // namespace

void write_diff(Document& document, const job::Job& before, const job::Job& after, const job::Diff& diff) {
  if (diff.failed) document.title(diff.caveats.front());
  for (const std::string& change : diff.other_work) document.item("Different work:", change, Ink::Red);
  const auto after_work = std::span(diff.caveats).subspan(diff.other_work.size());
  const std::size_t races = std::min(diff.races.size(), job::kRacesWorded);
  for (const std::string& race : after_work.first(races)) document.item("Race:", race, Ink::Red);
  if (!diff.failed) document.title(diff_headline(diff));
  write_side(document, "Before:", before, diff.before);
  write_side(document, "After: ", after, diff.after);
  if (diff.failed) return;
  for (const std::string& caveat : after_work.subspan(races)) document.item("Warning:", caveat, Ink::Yellow);
  write_measures(document, diff);
  if (!diff.findings.empty()) document.section("changes", "Findings", "");
  for (const FindingChange& change : diff.findings)
    write_finding_change(document, change.after ? after : before, change);
  if (!diff.new_blockers.empty() || !diff.gone_blockers.empty()) document.section("sites", "Blocking sites", "");
  for (const job::NewBlocker& blocker : diff.gone_blockers) document.item("Gone: ", blocker_text(blocker), Ink::Green);
  for (const job::NewBlocker& blocker : diff.new_blockers) document.item("New:  ", blocker_text(blocker), Ink::Red);
  document.gap();
  if (diff.prediction) document.paragraph(prediction_sentence(*diff.prediction, diff), Ink::Bold);
  document.paragraph(
      "Times and gains leave out the tracer's own cost. The noise is how far another run of the first program may lie "
      "from it.",
      Ink::Dim);
}

}  // namespace whywait::report
