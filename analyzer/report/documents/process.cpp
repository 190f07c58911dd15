#include <algorithm>

#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using analysis::Bound;
using analysis::Phase;
using analysis::Result;
using analysis::share_of;

constexpr double kLeastShareDrawn = 0.0005;

void write_statement(Document& document, const job::Member& member, const TraceArguments& arguments,
                     const analysis::Statement& statement) {
  if (!statement.text.empty()) document.paragraph(statement.text, Ink::Plain);
  document.command(explain_command(arguments, member, statement.explain));
}

Bars critical_path_bars(const Result& result) {
  Bars bars{"Critical path", "what the program was waiting for, as shares of its time"};
  for (const Bound bound : analysis::kPathBounds) {
    const double share = path_share(result, bound);
    if (share >= kLeastShareDrawn || (bound == result.verdict.bound && share > 0))
      bars.rows.push_back({std::string(path_title(bound)), share, percent_text(share), bound_key(bound),
                           std::string(path_meaning(bound))});
  }
  std::stable_sort(bars.rows.begin(), bars.rows.end(),
                   [](const Bars::Bar& a, const Bars::Bar& b) { return a.share > b.share; });
  return bars;
}

void write_iterations(Document& document, const job::Member& member, const TraceArguments& arguments) {
  const auto& iterations = member.result.iterations;
  if (!iterations || iterations->slow_count == 0) return;
  document.paragraph(
      format("{} of {} {} slow, up to {} against a median of {}.", iterations->slow_count,
             count_text(iterations->spans.size(), "iteration"), iterations->slow_count == 1 ? "is" : "are",
             duration_text(iterations->worst_ns), duration_text(iterations->median_ns)),
      Ink::Plain);
  for (const analysis::Statement& reason : iterations->slow) write_statement(document, member, arguments, reason);
}

std::string range_sentence(const Result& result) {
  return format("Every figure covers the {} in {} of \"{}\"{}.", duration_text(result.window_ns),
                count_text(*result.range_count, "instance"), result.scope.range,
                result.startup_ns == 0 ? "" : format(", after {} of start-up", duration_text(result.startup_ns)));
}

/// One line where the program is start-up, its work and its results; a table where there is a choice.
void write_phases(Document& document, const job::Member& member) {
  const Result& result = member.result;
  document.gap();
  if (result.range_count) return document.paragraph(range_sentence(result), Ink::Plain);
  const bool choice = job::count_phases(result) > 1;
  Table table{{{"phase"}, {"time"}, {"", false}}};
  std::string others;
  for (const Phase& phase : result.phases) {
    const std::string time = duration_text(phase.when.length());
    table.rows.push_back(
        {format("{}{}", phase.judged ? "* " : "", phase.number == 0 ? "" : std::to_string(phase.number)),
         {time, share_of(phase.when.length(), result.window_ns), "neutral"},
         phase_name(phase)});
    if (!phase.judged) others += format("{}{} ({})", others.empty() ? "" : " and ", phase_name(phase), time);
  }
  if (choice) {
    document.table(table);
    document.paragraph("Every figure covers the phase with the star; --phase N chooses another.", Ink::Plain);
  } else if (!others.empty()) {
    document.paragraph(format("Left out of every figure: {}.", others), Ink::Plain);
  }
  if (member.pauses_ns > result.window_ns / 100)
    document.paragraph(format("For {} between its iterations the program is idle, which is left out too.",
                              duration_text(member.pauses_ns)),
                       Ink::Plain);
}

void write_why(Document& document, const job::Member& member, const TraceArguments& arguments) {
  const Result& result = member.result;
  document.section("why", "Why", "");
  write_statement(document, member, arguments, result.verdict.detail);
  for (const analysis::Statement& reason : result.verdict.reasons) write_statement(document, member, arguments, reason);
  if (result.steady_ns == 0) return;
  write_iterations(document, member, arguments);
  document.bars(critical_path_bars(result));
  write_phases(document, member);
}

std::string replay_sentences(const Result& result) {
  const analysis::ReplayQuality& replay = result.replay;
  std::string text = "Predictions come from a replay, which simulates the recorded calls. ";
  text += replay.held_out_error ? format("Fitted to the first half of the iterations, it is off by {} on the rest.",
                                         percent_text(*replay.held_out_error))
                                : "There are too few iterations to test it on some that it was not fitted to.";
  if (replay.sampled < 0.995) text += format(" It replays a sample of {} of the time.", percent_text(replay.sampled));
  if (replay.anchored >= 0.005)
    text += format(" It cannot explain delays of {} of the time, and lets no fix shrink them.",
                   percent_text(replay.anchored));
  const double cost = share_of(result.steady_ns - result.untraced_steady_ns, result.steady_ns);
  if (cost < 0.005) return text;
  text += format(" Predictions leave out the tracer's own cost, {} of the time", percent_text(cost));
  if (result.tracer_cost_measured) return text + ".";
  return text + (result.identity.source == model::Source::Native
                     ? ", going by usual figures; `whywait probe` measures this machine's."
                     : ", going by usual figures.");
}

}  // namespace

void write_process(Document& document, const job::Job& job, std::size_t member, const ProcessSetting& setting) {
  const Result& result = job.members[member].result;
  write_opening(document, error_sentences(result), process_title(result), result, result.verdict.headline);
  for (const std::string& warning : all_warnings(result)) document.caution("Warning:", warning, Ink::Yellow);
  if (setting.with_notes) write_notes(document, job);
  const bool failed = result.verdict.bound == Bound::Failed;
  if (!failed) write_own_findings(document, job, member, setting);
  write_why(document, job.members[member], setting.arguments);
  if (result.steady_ns == 0) return;

  write_host_time(document, result);
  document.timeline(format("Timeline of {}, {}", result.sketch.what, duration_text(result.sketch.span.length())),
                    result.sketch);
  for (const analysis::DeviceResult& device : result.devices) write_device(document, result, device);
  if (!setting.within_job) write_collectives(document, job);
  if (failed && result.limits.empty()) return;
  document.section("limits", "How far to trust this", "");
  for (const std::string& limit : result.limits) document.item("Limit:", limit, Ink::Dim);
  if (!failed) document.paragraph(replay_sentences(result), Ink::Dim);
}

}  // namespace whywait::report
