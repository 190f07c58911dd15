#include "analyzer/analysis/naming.hpp"
#include "analyzer/job/timing.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using analysis::Result;

void write_statements(JsonWriter& json, const std::vector<analysis::Statement>& statements) {
  json.array(statements, [&](const analysis::Statement& statement) {
    json.object([&] {
      json.field("text", statement.text);
      json.field_or_null("explain", statement.explain);
    });
  });
}

void write_identity(JsonWriter& json, const Result& result) {
  const model::Identity& identity = result.identity;
  json.field("trace", identity.path);
  json.field("source", job::source_key(identity.source));
  json.field_or_null("command", identity.command);
  json.field_or_null("host", identity.host);
  json.field_or_null("run", identity.run);
  json.field_or_null("label", identity.label);
  json.field("pid", identity.pid);
  json.field("rank", identity.rank);
  json.field("world_size", identity.world_size);
  json.field("complete", result.complete);
  json.field("lost_records", result.lost_records);
  std::vector<std::string> warnings = all_warnings(result);
  warnings.insert(warnings.end(), result.limits.begin(), result.limits.end());
  json.key("warnings").array(warnings);
  json.key("limits").array(result.limits);
  json.key("errors").array(result.errors, [&](const analysis::FailedCalls& failed) {
    json.object([&] {
      json.field("code", int{failed.code});
      json.field("name", failed.name);
      write_place_fields(json, failed.first);
      json.field("loses_work", failed.loses_work);
    });
  });
}

void write_phase(JsonWriter& json, const Result& result, const analysis::Phase& phase) {
  json.object([&] {
    json.field("kind", phase_key(phase.kind));
    json.field("name", phase_name(phase));
    json.field("number", phase.number == 0 ? std::nullopt : std::optional(phase.number));
    json.field("judged", phase.judged);
    json.field("start_ns", phase.when.start - result.phases.front().when.start);
    json.field("length_ns", phase.when.length());
  });
}

void write_window(JsonWriter& json, const Result& result) {
  json.field_or_null("range", result.scope.range);
  json.key("phases").array(result.phases, [&](const analysis::Phase& phase) { write_phase(json, result, phase); });
  json.field("window_ns", result.window_ns);
  json.field("startup_ns", result.startup_ns);
  json.field("idle_ns", result.idle_ns);
  json.field("steady_ns", result.steady_ns);
  json.field("range_count", result.range_count);
  if (!result.iterations) return json.key("iterations").null();
  const analysis::Iterations& iterations = *result.iterations;
  json.key("iterations").object([&] {
    json.field_or_null("name", iterations.name);
    json.field("count", iterations.spans.size());
    json.field("median_ns", iterations.median_ns);
    json.field("worst_ns", iterations.worst_ns);
    json.field("fill_window", iterations.fill_window);
    json.field("slow_count", iterations.slow_count);
    write_statements(json.key("slow"), iterations.slow);
  });
}

void write_host_time(JsonWriter& json, const analysis::HostTime& row) {
  const auto write_line = [&](const analysis::Place& place) {
    json.field("function", place.function);
    json.field("file", place.file);
    json.field("line", place.line);
    json.field("label", place.label);
  };
  json.object([&] {
    write_line(row.place);
    json.field("state", analysis::state_key(row.state));
    json.field("exposed_ns", row.exposed_ns);
    json.field_or_null("inside", row.inside);
    json.field_or_null("blocked_in", row.blocked_in);
    json.key("follows");
    row.follows ? json.object([&] { write_line(*row.follows); }) : json.null();
  });
}

void write_conclusions(JsonWriter& json, const Result& result) {
  json.key("findings").array(result.findings, [&](const analysis::Finding& finding) { write_finding(json, finding); });
  json.field("best_ns", result.best_ns);
  json.field("best_conditional_ns", result.best_conditional_ns);
  json.key("dismissed").array(result.dismissed, [&](const analysis::Dismissed& dismissed) {
    json.object([&] {
      json.field("cause", cause_key(dismissed.cause));
      json.field("fix", dismissed.fix);
      json.field_or_null("where", dismissed.where);
      json.field("gain_ns", dismissed.gain_ns);
      json.field("reason", dismissed.reason);
      json.field("refused", dismissed.refused);
      json.field_or_null("explain", dismissed.explain);
    });
  });
  json.field("buffers_seen", result.buffers_seen);
  json.key("unordered_writes");
  result.unordered_writes ? write_unordered_writes(json, *result.unordered_writes) : json.null();
  json.key("critical_path_ns").object([&] {
    for (const analysis::Bound bound : analysis::kPathBounds) json.field(bound_key(bound), result.path[bound].ns);
  });
  json.key("host_time");
  result.host_time ? json.array(*result.host_time, [&](const analysis::HostTime& row) { write_host_time(json, row); })
                   : json.null();
  json.key("verdict").object([&] {
    json.field("bound", bound_key(result.verdict.bound));
    json.field("headline", result.verdict.headline);
    json.field("text", result.verdict.text());
    json.field_or_null("explain", result.verdict.detail.explain);
    write_statements(json.key("reasons"), result.verdict.reasons);
  });
  json.key("blocking_sites").array(result.blocking_sites, [&](const analysis::BlockingSite& site) {
    json.object([&] {
      write_place_fields(json, site.place);
      json.field("cause", cause_key(site.cause));
      json.field("blocked_ns", site.blocked_ns);
    });
  });
}

}  // namespace

void write_place_fields(JsonWriter& json, const analysis::Place& place) {
  json.field_or_null("file", place.file);
  json.field("line", place.line == 0 ? std::nullopt : std::optional(place.line));
  json.field_or_null("function", place.function);
  json.field_or_null("module", place.module);
  json.field_or_null("library", place.library);
  json.field("label", place.label);
  json.field("api", place.api);
  json.field("count", place.count);
}

void write_unordered_writes(JsonWriter& json, const std::vector<analysis::UnorderedWrite>& writes) {
  json.array(writes, [&](const analysis::UnorderedWrite& write) {
    json.object([&] {
      json.field("pair", write.pair);
      json.field("text", write.text);
    });
  });
}

void write_finding(JsonWriter& json, const analysis::Finding& finding) {
  json.object([&] {
    json.field("number", finding.number);
    json.field("cause", cause_key(finding.cause));
    json.field("kind", finding.kind);
    json.field("fix", finding.fix);
    json.field("diagnosis", finding.diagnosis);
    json.field("change", finding.change);
    json.field("safety", safety_key(finding.safety));
    json.field("conditional", finding.conditional());
    json.key("lost_orderings").array(finding.lost, [&](const analysis::LostOrdering& lost) {
      json.object([&] {
        json.field("first", lost.first);
        json.field("second", lost.second);
      });
    });
    json.key("instead_of").array(finding.instead_of);
    json.field("assumes", finding.assumes);
    json.field("gain_ns", finding.gain_ns);
    json.field("gain_low_ns", finding.gain_low_ns);
    json.field("gain_high_ns", finding.gain_high_ns);
    json.field("upper_bound", finding.upper_bound);
    json.field("predicted_ns", finding.predicted_ns);
    json.key("on_top_of").array(finding.on_top_of);
    for (const auto& [key, places] : {std::pair("sites", &finding.sites), {"buffers", &finding.buffers}})
      json.key(key).array(*places,
                          [&](const analysis::Place& place) { json.object([&] { write_place_fields(json, place); }); });
    json.field_or_null("explain", finding.worst.waiter == model::kNone ? "" : analysis::op_id(finding.worst.waiter));
  });
}

void write_process_fields(JsonWriter& json, const Result& result) {
  write_identity(json, result);
  write_window(json, result);
  json.field("untraced_ns", result.untraced_ns);
  json.field("untraced_steady_ns", result.untraced_steady_ns);
  json.field("untraced_trusted", result.untraced_trusted);
  json.field("tracer_cost_measured", result.tracer_cost_measured);
  json.key("replay").object([&] {
    json.field("error", result.replay.error);
    json.field("start_error_p95", result.replay.start_error_p95);
    json.field("anchored", result.replay.anchored);
    json.field("held_out_error", result.replay.held_out_error);
    json.field("sampled", result.replay.sampled);
  });
  json.key("devices").array(result.devices, [&](const analysis::DeviceResult& device) { write_device(json, device); });
  write_conclusions(json, result);
}

void write_process(JsonWriter& json, const Result& result) {
  json.object([&] { write_process_fields(json, result); });
}

}  // namespace whywait::report
