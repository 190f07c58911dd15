#include <algorithm>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/documents/documents.hpp"
#include "analyzer/report/job_phrases.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using analysis::share_of;

void write_busy_table(Document& document, const analysis::Result& result, const analysis::DeviceResult& device) {
  static constexpr std::array kKinds{"compute", "collective", "H2D", "D2H", "D2D", "peer", "memset"};
  Table table{{{"running", false}, {"time"}, {"of the window"}}};
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    const model::Time time = device.union_ns.values[kind];
    if (time > 0)
      table.rows.push_back({kKinds[kind], duration_text(time), percent_text(share_of(time, result.window_ns))});
  }
  document.table(table);
}

void write_overlap_table(Document& document, const analysis::DeviceResult& device) {
  Table table{{{"overlap", false}, {"achieved"}, {"possible"}, {"limited by", false}}};
  for (const analysis::Pairing pairing : analysis::kPairings) {
    const analysis::Overlap& overlap = device.overlap[pairing];
    if (!overlap.achieved) continue;
    table.rows.push_back({std::string(pairing_title(pairing)), percent_text(*overlap.achieved),
                          percent_or_dash(overlap.possible), overlap.limited_by});
  }
  if (!table.rows.empty()) document.table(table);
}

void write_stall_table(Document& document, const analysis::Result& result, const analysis::DeviceResult& device) {
  const auto larger = [&](analysis::Cause cause) { return std::max(device.stalls_ns[cause], device.held_ns[cause]); };
  auto causes = analysis::kAllCauses;
  std::stable_sort(causes.begin(), causes.end(), [&](auto a, auto b) { return larger(a) > larger(b); });
  Table table{{{"cause", false}, {"no kernel ran"}, {"ready, but held"}, {"worst wait after start-up", false}}};
  for (const analysis::Cause cause : causes) {
    if (share_of(larger(cause), result.window_ns) < 0.001 && cause != analysis::Cause::Unknown) continue;
    const auto worst = std::find_if(device.worst_stalls.begin(), device.worst_stalls.end(),
                                    [&](const analysis::StallGroup& group) { return group.cause == cause; });
    table.rows.push_back(
        {std::string(cause_key(cause)), percent_text(share_of(device.stalls_ns[cause], result.window_ns)),
         is_hold(cause) ? percent_text(share_of(device.held_ns[cause], result.window_ns)) : "",
         worst == device.worst_stalls.end()
             ? ""
             : format("{} waited for {}", worst->waiter.empty() ? "the GPU" : worst->waiter, worst->waited_for)});
  }
  document.table(table);
}

void write_advice(Document& document, const analysis::Result& result) {
  const std::vector<analysis::Finding>& findings = result.findings;
  if (findings.empty()) document.heading("No findings: no change that whywait can predict is worth making.");
  for (const analysis::Finding& finding : findings) {
    const auto together = std::count_if(findings.begin(), findings.end(),
                                        [&](const analysis::Finding& other) { return other.number == finding.number; });
    document.heading(finding_headline(finding));
    document.paragraph(finding_score(result, finding, together), Ink::Green);
    write_finding_body(document, finding);
  }
  document.gap();
  for (const auto& [lead, figures] : combined_gains(result)) document.item(lead, figures, Ink::Green);
  for (const analysis::Dismissed& dismissed : result.dismissed)
    document.item(format("{}:", dismissed_title(dismissed.refused)), dismissed_text(result, dismissed), Ink::Plain);
}

}  // namespace

void write_process_tables(Document& document, const analysis::Result& result) {
  document.title(process_title(result));
  for (const std::string& warning : all_warnings(result)) document.item("Warning:", warning, Ink::Yellow);
  document.paragraph(window_sentence(result), Ink::Plain);
  document.paragraph(result.verdict.summary.text, Ink::Plain);
  for (const analysis::Statement& reason : result.verdict.reasons) document.paragraph(reason.text, Ink::Plain);
  if (result.iterations) {
    for (const analysis::Statement& reason : result.iterations->slow)
      document.item(count_text(result.iterations->slow_count, "slow iteration") + ":", reason.text, Ink::Plain);
  }
  write_advice(document, result);
  for (const analysis::DeviceResult& device : result.devices) {
    document.heading(device_title(device.properties));
    write_busy_table(document, result, device);
    write_overlap_table(document, device);
    write_stall_table(document, result, device);
  }
  for (const std::string& limit : result.limits) document.item("Limit:", limit, Ink::Dim);
  document.paragraph(quality_sentence(result), Ink::Dim);
}

}  // namespace whywait::report
