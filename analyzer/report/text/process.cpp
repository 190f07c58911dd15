#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {
namespace {

void write_verdict(Page& page, const analysis::Result& result) {
  write_statement(page, "", result.verdict.summary);
  for (const analysis::Statement& reason : result.verdict.reasons) write_statement(page, "", reason);
  if (!result.iterations || result.iterations->slow_count == 0) return;
  const analysis::Iterations& iterations = *result.iterations;
  page.paragraph("", format("{} of {} {} slow, up to {} against a median of {}.", iterations.slow_count,
                            count_text(iterations.spans.size(), "iteration"), iterations.slow_count == 1 ? "is" : "are",
                            duration_text(iterations.worst_ns), duration_text(iterations.median_ns)));
  for (const analysis::Statement& reason : iterations.slow) write_statement(page, "  ", reason);
}

}  // namespace

void write_statement(Page& page, std::string_view lead, const analysis::Statement& statement) {
  page.paragraph(lead, statement.text);
  if (statement.explain.empty()) return;
  page.command(std::string(columns(lead) + 2, ' '),
               format("whywait explain {} {}", page.style().trace_arguments, statement.explain));
}

void write_process(Page& page, const analysis::Result& result) {
  page.paragraph("", process_title(result), Ink::Bold);
  for (const std::string& warning : all_warnings(result)) page.paragraph("Warning: ", warning, Ink::Yellow);
  page.paragraph("", window_sentence(result));
  for (const analysis::DeviceResult& device : result.devices) {
    write_device(page, result, device);
    write_stalls(page, result, device);
  }
  write_sketch(page, result.sketch);
  // What to do comes last, where a terminal leaves it in view.
  page.blank();
  write_verdict(page, result);
  write_findings(page, result);
  page.blank();
  for (const std::string& limit : result.limits) page.paragraph("Limit: ", limit, Ink::Dim);
  page.paragraph("", quality_sentence(result), Ink::Dim);
}

void write_explanation(Page& page, const analysis::Explanation& explanation) {
  page.paragraph("", explanation.subject, Ink::Bold);
  page.blank();
  if (explanation.links.empty()) {
    page.paragraph("", "Nothing in the trace comes before it.");
  } else {
    page.raw(
        page.inked(format("{:>9} {:>9}  {:<16}{}", "from", "for", "cause", "going back from its start"), Ink::Dim));
  }
  for (const analysis::Link& link : explanation.links) {
    page.paragraph(format("{:>9} {:>9}  {:<16}", duration_text(link.when.start - explanation.zero),
                          duration_text(link.when.length()), cause_key(link.cause)),
                   link.text);
  }
  if (!explanation.notes.empty()) page.blank();
  for (const analysis::Statement& note : explanation.notes) write_statement(page, "", note);
}

}  // namespace whywait::report
