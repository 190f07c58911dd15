#include <algorithm>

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
  std::string text = format("{}; {}", change_text(result, finding.predicted_ns + finding.gain_ns, finding.predicted_ns),
                            gain_text(result, finding));
  for (std::size_t at = 0; at < finding.on_top_of.size(); ++at)
    text += format("{}{}", at == 0 ? "; on top of " : " and ", finding.on_top_of[at]);
  page.paragraph(kIndent, text, Ink::Green);
}

void write_body(Page& page, const Finding& finding) {
  page.paragraph(kIndent, finding.diagnosis);
  for (std::size_t at = 0; at < std::min(finding.sites.size(), kSitesShown); ++at)
    page.paragraph(at == 0 ? "   At: " : "       ", site_text(finding.sites[at]));
  if (finding.sites.size() > kSitesShown)
    page.paragraph("       ", format("and {} more", finding.sites.size() - kSitesShown));
  for (std::string_view rest = finding.change; !rest.empty();) {
    const std::size_t end = std::min(rest.size(), rest.find('\n'));
    page.paragraph("     ", rest.substr(0, end), Ink::Cyan);
    rest.remove_prefix(std::min(rest.size(), end + 1));
  }
  if (!finding.assumes.empty())
    page.paragraph(finding.conditional ? "   Only if: " : "   Assumes: ", finding.assumes,
                   finding.conditional ? Ink::Yellow : Ink::Plain);
  if (finding.worst.waiter != model::kNone)
    page.command("     ",
                 format("whywait explain {} {}", page.style().trace_arguments, analysis::op_id(finding.worst.waiter)));
}

void write_dismissed(Page& page, const Result& result) {
  if (result.dismissed.empty()) return;
  page.blank();
  page.paragraph("", "Not worth changing:");
  for (const analysis::Dismissed& dismissed : result.dismissed) {
    const std::string gain = percent_text(analysis::share_of(dismissed.gain_ns, result.untraced_steady_ns));
    write_statement(
        page, "- ",
        {format("{}{}{}: gains {}.", dismissed.fix, dismissed.where.empty() ? "" : ", at ", dismissed.where, gain),
         dismissed.explain});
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
    const std::string headline = together ? format("Make these {} changes, which need each other", last - first)
                                          : format("{} [{}]", first->fix, cause_key(first->cause));
    page.blank();
    page.paragraph(format("{}. ", first->number), headline + (first->conditional ? " (conditional)" : ""), Ink::Bold);
    write_score(page, result, *first);
    for (char letter = 'a'; first != last; ++first, ++letter) {
      if (together)
        page.paragraph(format("{}) ", letter), format("{} [{}]", first->fix, cause_key(first->cause)), Ink::Bold);
      write_body(page, *first);
    }
  }
  if (!findings.empty() && findings.back().number > 1) {
    page.blank();
    if (result.best_ns < result.untraced_ns)
      page.paragraph(
          "",
          format("With all that keep the program's order: {}", change_text(result, result.untraced_ns, result.best_ns)),
          Ink::Green);
    if (result.best_conditional_ns < result.best_ns)
      page.paragraph(
          "", format("With all of them: {}", change_text(result, result.untraced_ns, result.best_conditional_ns)),
          Ink::Green);
  }
  write_dismissed(page, result);
}

}  // namespace whywait::report
