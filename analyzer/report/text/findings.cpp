#include <algorithm>
#include <utility>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/text/text.hpp"

namespace whywait::report {
namespace {

using analysis::Finding;
using analysis::Result;

constexpr std::size_t kSitesShown = 4;
constexpr std::string_view kIndent = "   ";

void write_score(Page& page, const Result& result, const Finding& finding) {
  const std::string text =
      format("{}; {}", change_text(result, finding.predicted_ns + finding.gain_ns, finding.predicted_ns),
             gain_text(result, finding));
  page.paragraph(kIndent, text + relation_text(finding), Ink::Green);
}

void write_body(Page& page, const Finding& finding) {
  page.paragraph(kIndent, finding.diagnosis);
  for (std::size_t at = 0; at < std::min(finding.sites.size(), kSitesShown); ++at)
    page.paragraph(at == 0 ? "   At: " : "       ", site_text(finding.sites[at]));
  if (finding.sites.size() > kSitesShown)
    page.paragraph("       ", format("and {} more", finding.sites.size() - kSitesShown));
  for (std::string_view rest = finding.change; !rest.empty();) {
    const std::size_t end = std::min(rest.size(), rest.find('\n'));
    // Wrapped, a comment would no longer be one.
    page.raw("     " + page.inked(printable(rest.substr(0, end)), Ink::Cyan));
    rest.remove_prefix(std::min(rest.size(), end + 1));
  }
  if (!finding.assumes.empty())
    page.paragraph(finding.conditional() ? "   Only if: " : "   Assumes: ", finding.assumes,
                   finding.conditional() ? Ink::Yellow : Ink::Plain);
  if (finding.worst.waiter != model::kNone)
    page.command("     ",
                 format("whywait explain {} {}", page.style().trace_arguments, analysis::op_id(finding.worst.waiter)));
}

std::string title(const Finding& finding) {
  return format("{} [{}] ({})", finding.fix, cause_key(finding.cause), safety_text(finding.safety));
}

void write_dismissed(Page& page, const Result& result) {
  std::optional<bool> refused;
  for (const analysis::Dismissed& dismissed : result.dismissed) {
    if (std::exchange(refused, dismissed.refused) != dismissed.refused) {
      page.blank();
      page.paragraph("", format("{}:", dismissed_title(dismissed.refused)));
    }
    write_statement(page, "- ", {dismissed_text(result, dismissed), dismissed.explain});
  }
}

}  // namespace

void write_findings(Page& page, const Result& result) {
  const std::vector<Finding>& findings = result.findings;
  page.blank();
  if (findings.empty())
    page.paragraph("", "No findings: no change that whywait can predict is worth making.", Ink::Bold);
  for (auto first = findings.begin(); first != findings.end();) {
    const auto last =
        std::find_if(first, findings.end(), [&](const Finding& other) { return other.number != first->number; });
    const bool together = last - first > 1;
    const auto least_safe =
        std::max_element(first, last, [](const Finding& a, const Finding& b) { return a.safety < b.safety; });
    const std::string headline = together ? format("Make these {} changes, which need each other ({})", last - first,
                                                   safety_text(least_safe->safety))
                                          : title(*first);
    page.blank();
    page.paragraph(format("{}. ", first->number), headline, Ink::Bold);
    write_score(page, result, *first);
    for (char letter = 'a'; first != last; ++first, ++letter) {
      if (together) page.paragraph(format("{}) ", letter), title(*first), Ink::Bold);
      write_body(page, *first);
    }
  }
  const auto combined = combined_gains(result);
  if (!combined.empty()) page.blank();
  for (const auto& [lead, figures] : combined) page.paragraph("", format("{} {}", lead, figures), Ink::Green);
  write_dismissed(page, result);
}

}  // namespace whywait::report
