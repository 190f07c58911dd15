#include <algorithm>
#include <cmath>

#include "analyzer/model/text.hpp"
#include "analyzer/report/json/job_json.hpp"
#include "analyzer/report/json/reader.hpp"

namespace whywait::report {
namespace {

constexpr int kBudgetFormat = 1;
constexpr std::string_view kMean = "mean";

/// A misspelt budget must not pass for want of being read.
void allow_only(const JsonValue& object, std::initializer_list<std::string_view> known) {
  for (const std::string& key : object.keys()) {
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    std::string list;
    for (const std::string_view each : known) list += format("{}{}", list.empty() ? "" : ", ", each);
    object[key].refuse(format("is not known; there are {}", list));
  }
}

job::Timing read_baseline(const JsonValue& from) {
  allow_only(from, {"gpu", "source", "iteration", "iterations", "iteration_ns", "steady_ns", "kernels", "noise",
                    "statistic", "gap_ns", "with_gaps", "idle_ns", "warm_up", "work", "phase", "phases",
                    "other_phases_ns", "outside_ns", "failed_calls"});
  const auto source = job::source_from_key(from["source"].text());
  if (!source) from["source"].refuse("must be whywait, nsys or kineto");
  if (from["noise"].real() > 10) from["noise"].refuse("must be a share, such as 0.05");
  job::Timing timing{.gpu = from["gpu"].text(),
                     .source = *source,
                     .iteration = from["iteration"].text(),
                     .iterations = from["iterations"].maybe<std::uint64_t>(model::kMaxTime).value_or(0),
                     .steady_ns = from["steady_ns"].real(),
                     .kernels = static_cast<std::uint64_t>(from["kernels"].whole()),
                     .noise = from["noise"].real(),
                     .first_format = !from["statistic"]};
  timing.pace.iteration_ns = timing.pace.median_ns = from["iterations"] ? from["iteration_ns"].real() : 0;
  if (timing.first_format) return timing;
  if (from["statistic"].text() != kMean) from["statistic"].refuse("must be mean");
  read_rhythm_fields(from, timing.pace);
  allow_only(from["work"], {"kernels", "threads", "bytes"});
  timing.work = {from["work"]["kernels"].real(), from["work"]["threads"].real(), from["work"]["bytes"].real()};
  timing.phase = static_cast<int>(from["phase"].whole(INT32_MAX));
  timing.phases = static_cast<int>(from["phases"].whole(INT32_MAX));
  timing.with_other_phases = from["other_phases_ns"].maybe_real().has_value();
  timing.other_phases_ns = from["other_phases_ns"].maybe_real().value_or(0);
  timing.outside_ns = from["outside_ns"].real();
  timing.failed_calls = from["failed_calls"].texts();
  return timing;
}

job::AcceptedSite read_accepted_site(const JsonValue& from) {
  allow_only(from, {"function", "api", "lines", "other_lines", "calls"});
  if (from["api"].text().empty()) from["api"].refuse("must name a CUDA call");
  return {from["function"].text(), from["api"].text(), from["lines"].maybe<std::uint64_t>(UINT32_MAX).value_or(1),
          from["other_lines"].maybe<std::uint64_t>(UINT32_MAX).value_or(0), from["calls"].maybe_real()};
}

void write_accepted_site(JsonWriter& json, const job::AcceptedSite& site) {
  json.object([&] {
    json.field_or_null("function", site.function);
    json.field("api", site.api);
    json.field("lines", site.lines);
    if (site.other_lines > 0) json.field("other_lines", site.other_lines);
    if (site.calls) json.field("calls", site.calls);
  });
}

}  // namespace

void write_rhythm_fields(JsonWriter& json, const job::Pace& pace) {
  json.field("gap_ns", std::llround(pace.gap_ns));
  json.field("with_gaps", pace.with_gaps);
  json.field("idle_ns", std::llround(pace.idle_ns));
  json.field("warm_up", pace.warm_up);
}

void read_rhythm_fields(const JsonValue& from, job::Pace& pace) {
  pace.gap_ns = from["gap_ns"].real();
  pace.with_gaps = from["with_gaps"].boolean();
  pace.idle_ns = from["idle_ns"].real();
  pace.warm_up = from["warm_up"].whole();
}

void write_timing_fields(JsonWriter& json, const job::Timing& timing) {
  const bool iterates = timing.iterations > 0;
  json.field_or_null("gpu", timing.gpu);
  json.field("source", job::source_key(timing.source));
  json.field_or_null("iteration", timing.iteration);
  json.field("iterations", iterates ? std::optional(timing.iterations) : std::nullopt);
  json.field("iteration_ns", iterates ? std::optional(std::llround(timing.first_format ? timing.pace.median_ns
                                                                                       : timing.pace.iteration_ns))
                                      : std::nullopt);
  json.field("steady_ns", std::llround(timing.steady_ns));
  json.field("kernels", timing.kernels);
  json.field("noise", std::ceil(1000 * timing.noise) / 1000);
  if (timing.first_format) return;
  json.field("statistic", kMean);
  write_rhythm_fields(json, timing.pace);
  json.key("work").object([&] {
    json.field("kernels", std::llround(timing.work.kernels));
    json.field("threads", std::round(timing.work.threads));
    json.field("bytes", std::round(timing.work.bytes));
  });
  json.field("phase", timing.phase);
  json.field("phases", timing.phases);
  json.field("other_phases_ns",
             timing.with_other_phases ? std::optional(std::llround(timing.other_phases_ns)) : std::nullopt);
  json.field("outside_ns", std::llround(timing.outside_ns));
  json.key("failed_calls").array(timing.failed_calls);
}

std::string budgets_json(const job::Budgets& budgets) {
  JsonWriter json;
  json.object([&] {
    json.field("budget_format", kBudgetFormat);
    if (!budgets.range.empty()) json.field("range", budgets.range);
    if (budgets.phase != 0) json.field("phase", budgets.phase);
    if (!budgets.sources.empty()) json.key("sources").array(budgets.sources);
    if (!budgets.communication.empty()) json.key("communication").array(budgets.communication);
    json.field("processes", budgets.processes);
    json.key("min_overlap").object([&] {
      for (const auto& [pairing, least] : budgets.min_overlap)
        json.field(job::overlap_key(pairing), job::share_setting(least));
    });
    json.key("max_stall").object([&] {
      for (const auto& [cause, limit] : budgets.max_stall) json.field(cause_key(cause), limit_setting(limit));
    });
    if (budgets.baseline) json.key("baseline").object([&] { write_timing_fields(json, *budgets.baseline); });
    if (budgets.max_slowdown) json.field("max_slowdown", job::share_setting(*budgets.max_slowdown));
    if (budgets.blocking_sites)
      json.key("blocking_sites").array(*budgets.blocking_sites, [&](const auto& site) {
        write_accepted_site(json, site);
      });
  });
  return json.take();
}

job::Budgets read_budgets(const std::string& path) {
  job::Budgets budgets;
  JsonValue::read_file(path, [&](const JsonValue& root) {
    if (root["budget_format"].maybe<int>(INT32_MAX) > kBudgetFormat)
      root["budget_format"].refuse("is newer than this whywait reads; update whywait");
    allow_only(root, {"budget_format", "range", "phase", "sources", "communication", "processes", "min_overlap",
                      "max_stall", "baseline", "max_slowdown", "blocking_sites"});
    budgets.range = root["range"].text();
    budgets.phase = root["phase"].maybe<int>(INT32_MAX).value_or(0);
    budgets.sources = root["sources"].texts();
    budgets.communication = root["communication"].texts();
    budgets.processes = root["processes"].maybe<std::uint64_t>(UINT32_MAX);
    for (const std::string& key : root["min_overlap"].keys())
      set_min_overlap(budgets, key, root["min_overlap"][key].text_or_number());
    for (const std::string& key : root["max_stall"].keys())
      set_max_stall(budgets, key, root["max_stall"][key].text_or_number());
    if (root["baseline"]) budgets.baseline = read_baseline(root["baseline"]);
    if (root["max_slowdown"])
      budgets.max_slowdown = job::parse_share(root["max_slowdown"].text_or_number(), "max_slowdown");
    if (root["blocking_sites"]) budgets.blocking_sites.emplace();
    for (const JsonValue& site : root["blocking_sites"].items())
      budgets.blocking_sites->push_back(read_accepted_site(site));
  });
  return budgets;
}

}  // namespace whywait::report
