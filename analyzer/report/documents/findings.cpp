#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::size_t kSitesListed = 6;

std::string who_has_it(const job::Job& job, const job::FoldedFinding& folded) {
  std::string who = members_text(job, folded.members);
  if (folded.members.size() == 1) return who;
  const std::string least = percent_text(folded.least_gain), most = percent_text(folded.most_gain);
  return format("{}, gaining {}; the figures are those of {}", who, least == most ? most : least + " to " + most,
                member_name(job.members[folded.typical]));
}

}  // namespace

std::string finding_headline(const analysis::Finding& finding) {
  return format("{}. {} [{}] ({})", finding.number, finding.fix, cause_key(finding.cause), safety_text(finding.safety));
}

std::string finding_score(const analysis::Result& result, const analysis::Finding& finding, std::size_t together) {
  std::string text = format("{}; {}", change_text(result, finding.predicted_ns + finding.gain_ns, finding.predicted_ns),
                            gain_text(result, finding));
  text += relation_text(finding);
  return together > 1 ? format("{}; only with all {} changes numbered {}", text, together, finding.number) : text;
}

void write_finding_body(Document& document, const analysis::Finding& finding) {
  document.item("Why:", finding.diagnosis, Ink::Plain);
  std::string sites;
  for (std::size_t at = 0; at < std::min(finding.sites.size(), kSitesListed); ++at)
    sites += (at == 0 ? "" : "; ") + site_text(finding.sites[at]);
  if (finding.sites.size() > kSitesListed) sites += format("; and {} more", finding.sites.size() - kSitesListed);
  if (!sites.empty()) document.item("At:", sites, Ink::Plain);
  if (!finding.assumes.empty())
    document.item(finding.conditional() ? "Only if:" : "Assumes:", finding.assumes,
                  finding.conditional() ? Ink::Yellow : Ink::Plain);
  document.code(finding.change);
}

void write_folded_findings(Document& document, const job::Job& job, const TraceArguments& arguments) {
  if (job.findings.empty()) document.heading("No findings: no change that whywait can predict is worth making.");
  for (const job::FoldedFinding& folded : job.findings) {
    const analysis::Finding& finding = folded.finding;
    const job::Member& typical = job.members[folded.typical];
    const auto together = std::count_if(job.findings.begin(), job.findings.end(), [&](const job::FoldedFinding& other) {
      return other.finding.number == finding.number;
    });
    document.heading(finding_headline(finding));
    document.paragraph(finding_score(typical.result, finding, together), Ink::Green);
    if (job.members.size() > 1) document.item("In:", who_has_it(job, folded), Ink::Plain);
    write_finding_body(document, finding);
    if (finding.worst.waiter != model::kNone)
      document.command(format("whywait explain {} {}", arguments(typical), analysis::op_id(finding.worst.waiter)));
  }
}

}  // namespace whywait::report
