#include <algorithm>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/html/summary.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/timeline/labels.hpp"

namespace whywait::report {
namespace {

using analysis::Result;
using analysis::share_of;

std::vector<std::string> statement_texts(const std::vector<analysis::Statement>& statements) {
  std::vector<std::string> texts;
  texts.reserve(statements.size());
  for (const analysis::Statement& statement : statements) texts.push_back(statement.text);
  return texts;
}

std::vector<std::string> code_lines(std::string_view code) {
  std::vector<std::string> lines;
  while (!code.empty()) {
    lines.emplace_back(code.substr(0, code.find('\n')));
    code.remove_prefix(std::min(code.size(), lines.back().size() + 1));
  }
  return lines;
}

void write_page_finding(JsonWriter& json, const Result& result, const analysis::Finding& finding) {
  const model::Time before = finding.predicted_ns + finding.gain_ns;
  json.object([&] {
    json.field("number", finding.number);
    json.field("cause", cause_key(finding.cause));
    write_shown(json, "fix", finding.fix);
    write_shown(json, "diagnosis", finding.diagnosis);
    write_shown(json, "code", code_lines(finding.change));
    write_shown(json, "assumes", finding.assumes);
    json.field("conditional", finding.conditional());
    json.field("safety", safety_text(finding.safety));
    json.field("gain", 1 - share_of(per_iteration(result, finding.predicted_ns), per_iteration(result, before)));
    json.field("upperBound", finding.upper_bound);
    write_shown(json, "change", change_text(result, before, finding.predicted_ns));
    write_shown(json, "range", gain_text(result, finding));
    json.key("onTopOf").array(finding.on_top_of);
    json.field("relation", relation_text(finding));
    json.key("sites").array(finding.sites, [&](const auto& site) { json.value(printable(site_text(site))); });
  });
}

void write_cause_shares(JsonWriter& json, const analysis::CauseTimes& times, model::Time window) {
  json.object([&] {
    for (const analysis::Cause cause : analysis::kAllCauses) {
      if (times[cause] > 0) json.field(cause_key(cause), share_of(times[cause], window));
    }
  });
}

void write_page_device(JsonWriter& json, const Result& result, const analysis::DeviceResult& device) {
  json.object([&] {
    json.field("id", device.properties.id);
    write_shown(json, "title", device_title(device.properties));
    json.key("busy").object([&] {
      for (std::size_t kind = 0; kind < model::kOpKinds; ++kind)
        json.field(look_key(static_cast<Look>(kind)), share_of(device.union_ns.values[kind], result.window_ns));
    });
    json.key("overlaps").array(analysis::kPairings, [&](analysis::Pairing pairing) {
      json.object([&] {
        json.field("title", pairing_title(pairing));
        json.field("achieved", device.overlap[pairing].achieved);
        json.field("possible", device.overlap[pairing].possible);
        json.field("limitedBy", device.overlap[pairing].limited_by);
      });
    });
    write_cause_shares(json.key("stalls"), device.stalls_ns, result.window_ns);
    write_cause_shares(json.key("held"), device.held_ns, result.window_ns);
  });
}

void write_page_iterations(JsonWriter& json, const analysis::Iterations& iterations) {
  json.object([&] {
    write_shown(json, "name", iterations.name);
    json.field("count", iterations.spans.size());
    json.field("median", iterations.median_ns);
    json.field("worst", iterations.worst_ns);
    write_shown(json, "slow", statement_texts(iterations.slow));
  });
}

std::vector<std::string> combined_lines(const Result& result) {
  std::vector<std::string> lines;
  for (const auto& [lead, figures] : combined_gains(result)) lines.push_back(format("{} {}", lead, figures));
  return lines;
}

}  // namespace

void write_page_process(JsonWriter& json, const job::Member& member) {
  const Result& result = member.result;
  json.object([&] {
    write_shown(json, "name", job::member_name(member));
    write_shown(json, "title", process_title(result));
    write_shown(json, "host", result.identity.host);
    write_shown(json, "window", window_sentence(result));
    json.field("steady", result.steady_ns);
    write_shown(json, "warnings", all_warnings(result));
    write_shown(json, "verdict", result.verdict.summary.text);
    write_shown(json, "reasons", statement_texts(result.verdict.reasons));
    json.key("findings").array(result.findings, [&](const auto& row) { write_page_finding(json, result, row); });
    write_shown(json, "combined", combined_lines(result));
    json.key("dismissed").array(result.dismissed, [&](const analysis::Dismissed& dismissed) {
      json.object([&] {
        json.field("title", dismissed_title(dismissed.refused));
        write_shown(json, "text", dismissed_text(result, dismissed));
      });
    });
    json.key("devices").array(result.devices, [&](const auto& row) { write_page_device(json, result, row); });
    json.key("iterations");
    result.iterations ? write_page_iterations(json, *result.iterations) : json.null();
    write_shown(json, "limits", result.limits);
    write_shown(json, "quality", quality_sentence(result));
  });
}

}  // namespace whywait::report
