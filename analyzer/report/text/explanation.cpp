#include "analyzer/model/text.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {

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
  for (const analysis::Statement& note : explanation.notes) page.paragraph("", note.text);
}

}  // namespace whywait::report
