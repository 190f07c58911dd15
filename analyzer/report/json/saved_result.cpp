#include <charconv>
#include <climits>

#include "analyzer/model/text.hpp"
#include "analyzer/report/json/communication_json.hpp"
#include "analyzer/report/json/job_json.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/json/reader.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

constexpr std::int64_t kMostRanks = 1 << 24, kMostIterations = 50'000'000;

analysis::Cause read_cause(const JsonValue& value) {
  const auto cause = analysis::cause_from_key(value.text());
  if (!cause) value.refuse("is not a cause that this whywait knows");
  return *cause;
}

analysis::Place read_place(const JsonValue& from) {
  return {.file = from["file"].text(),
          .line = from["line"].maybe<std::uint32_t>(UINT32_MAX).value_or(0),
          .function = from["function"].text(),
          .module = from["module"].text(),
          .api = from["api"].text(),
          .library = from["library"].text(),
          .label = from["label"].text(),
          .count = from["count"].maybe<std::uint64_t>(model::kMaxTime).value_or(0)};
}

/// Results that have no `safety` called some fixes unconditional that lose orderings, so none of theirs is checked.
analysis::Safety read_safety(const JsonValue& finding) {
  for (const analysis::Safety safety : {analysis::Safety::KeepsOrder, analysis::Safety::NoSharedDataSeen}) {
    if (finding["safety"].text() == safety_key(safety)) return safety;
  }
  return analysis::Safety::Unchecked;
}

analysis::Finding read_finding(const JsonValue& from) {
  analysis::Finding finding{.cause = read_cause(from["cause"]),
                            .kind = from["kind"].text(),
                            .fix = from["fix"].text(),
                            .diagnosis = from["diagnosis"].text(),
                            .change = from["change"].text(),
                            .assumes = from["assumes"].text(),
                            .safety = read_safety(from),
                            .upper_bound = from["upper_bound"].boolean(),
                            .gain_ns = from["gain_ns"].time(),
                            .gain_low_ns = from["gain_low_ns"].time(),
                            .gain_high_ns = from["gain_high_ns"].time(),
                            .predicted_ns = from["predicted_ns"].time(),
                            .number = static_cast<int>(from["number"].whole(INT_MAX))};
  for (const JsonValue& number : from["on_top_of"].items())
    finding.on_top_of.push_back(static_cast<int>(number.whole(INT_MAX)));
  for (const JsonValue& number : from["instead_of"].items())
    finding.instead_of.push_back(static_cast<int>(number.whole(INT_MAX)));
  for (const JsonValue& lost : from["lost_orderings"].items())
    finding.lost.push_back({lost["first"].text(), lost["second"].text()});
  for (const JsonValue& site : from["sites"].items()) finding.sites.push_back(read_place(site));
  for (const JsonValue& made : from["buffers"].items()) finding.buffers.push_back(read_place(made));
  if (const std::string id = from["explain"].text(); id.starts_with("op")) {
    model::Index row = model::kNone;
    std::from_chars(id.data() + 2, id.data() + id.size(), row);
    finding.worst.waiter = model::OpId(row);
  }
  return finding;
}

/// A cause that is newer than the result has no time in it.
void read_by_cause(const JsonValue& from, analysis::CauseTimes& times) {
  for (const std::string& key : from.keys()) {
    if (const auto cause = analysis::cause_from_key(key)) times[*cause] = from[key].whole();
  }
}

analysis::Figures read_figures(const JsonValue& from) {
  analysis::Figures figures{.kernels = static_cast<std::uint64_t>(from["operations"]["kernel"].whole()),
                            .threads = from["threads"].maybe_real().value_or(0)};
  figures.union_ns[model::OpKind::H2D] = from["union_ns"]["h2d"].whole();
  figures.union_ns[model::OpKind::D2H] = from["union_ns"]["d2h"].whole();
  figures.h2d.bytes = from["transfers"]["h2d"]["bytes"].whole();
  figures.d2h.bytes = from["transfers"]["d2h"]["bytes"].whole();
  for (const analysis::Pairing pairing : analysis::kPairings)
    figures.overlap[pairing].achieved = from["overlap"][pairing_key(pairing)]["achieved"].maybe_real();
  read_by_cause(from["stalls_ns"], figures.stalls_ns);
  read_by_cause(from["held_ns"], figures.held_ns);
  return figures;
}

analysis::DeviceResult read_device(const JsonValue& from, model::Time pauses_ns) {
  analysis::DeviceResult device{.properties = {.id = static_cast<int>(from["id"].whole(INT_MAX)),
                                               .name = from["name"].text(),
                                               .uuid = from["uuid"].text()},
                                .window = read_figures(from),
                                .steady = read_figures(from["steady"] ? from["steady"] : from)};
  if (!from["steady"]) {
    read_by_cause(from["steady_stalls_ns"], device.steady.stalls_ns);
    model::Time& host_work = device.steady.stalls_ns[analysis::Cause::HostWork];
    host_work = std::max<model::Time>(0, host_work - pauses_ns);
  }
  for (const JsonValue& group : from["worst_stalls"].items()) {
    device.worst_stalls.push_back({.cause = read_cause(group["cause"]),
                                   .waiter = group["waiter"].text(),
                                   .waited_for = group["waited_for"].text()});
  }
  return device;
}

void read_health(const JsonValue& from, analysis::Result& result) {
  result.complete = from["complete"].boolean();
  result.lost_records = from["lost_records"].whole();
  result.limits = from["limits"].texts();
  // "warnings" also holds the limits, and what follows from the two values above.
  std::vector<std::string> derived = all_warnings(result);
  derived.insert(derived.end(), result.limits.begin(), result.limits.end());
  result.warnings = from["warnings"].texts();
  for (const std::string& sentence : derived) std::erase(result.warnings, sentence);
  for (const JsonValue& failed : from["errors"].items()) {
    result.errors.push_back({read_place(failed), static_cast<model::ErrorCode>(failed["code"].whole(UINT16_MAX)),
                             failed["name"].text(), failed["loses_work"].boolean()});
  }
}

void read_window(const JsonValue& from, analysis::Result& result) {
  result.scope = {.range = from["range"].text(), .first_format = !from["phases"]};
  for (const JsonValue& phase : from["phases"].items()) {
    using Kind = analysis::Phase::Kind;
    result.phases.push_back({.kind = phase["kind"].text() == phase_key(Kind::Between) ? Kind::Between : Kind::Pass,
                             .number = phase["number"].maybe<int>(INT_MAX).value_or(0),
                             .judged = phase["judged"].boolean(),
                             .when = {0, phase["length_ns"].whole()}});
  }
  result.window_ns = from["window_ns"].whole();
  result.startup_ns = from["startup_ns"].whole();
  result.idle_ns = from["idle_ns"].whole();
  result.steady_ns = from["steady_ns"].whole();
  result.range_count = from["range_count"].maybe<std::uint64_t>(model::kMaxTime);
  result.untraced_ns = from["untraced_ns"].time();
  result.untraced_steady_ns = from["untraced_steady_ns"].time();
  result.replay.error = from["replay"]["error"].real();
  result.replay.held_out_error = from["replay"]["held_out_error"].maybe_real();
  const JsonValue iterations = from["iterations"];
  if (!iterations) return;
  if (iterations["count"].whole(kMostIterations) == 0) iterations["count"].refuse("must not be 0");
  result.iterations = {.name = iterations["name"].text(),
                       .spans = std::vector<model::Interval>(iterations["count"].whole()),
                       .median_ns = iterations["median_ns"].whole(),
                       .worst_ns = iterations["worst_ns"].whole(),
                       .fill_window = iterations["fill_window"].boolean()};
}

analysis::Result read_result(const JsonValue& from) {
  const auto source = job::source_from_key(from["source"].text());
  if (!source) from["source"].refuse("is not a source that this whywait knows");
  analysis::Result result{.identity = {.source = *source,
                                       .path = from["trace"].text(),
                                       .command = from["command"].text(),
                                       .host = from["host"].text(),
                                       .run = from["run"].text(),
                                       .label = from["label"].text(),
                                       .pid = from["pid"] ? std::optional(from["pid"].time()) : std::nullopt,
                                       .rank = from["rank"].maybe<int>(kMostRanks),
                                       .world_size = from["world_size"].maybe<int>(kMostRanks)}};
  read_health(from, result);
  read_window(from, result);
  for (const JsonValue& device : from["devices"].items())
    result.devices.push_back(read_device(device, from["pauses_ns"].whole()));
  if (result.devices.empty()) from["devices"].refuse("must not be empty");
  for (const JsonValue& finding : from["findings"].items()) result.findings.push_back(read_finding(finding));
  if (from["unordered_writes"]) result.unordered_writes.emplace();
  for (const JsonValue& write : from["unordered_writes"].items())
    result.unordered_writes->push_back({write["pair"].text(), write["text"].text()});
  for (const JsonValue& site : from["blocking_sites"].items())
    result.blocking_sites.push_back({read_place(site), read_cause(site["cause"]), site["blocked_ns"].whole()});
  const JsonValue verdict = from["verdict"];
  result.verdict = {analysis::bound_from_key(verdict["bound"].text()).value_or(analysis::Bound::Unknown),
                    verdict[verdict["headline"] ? "headline" : "text"].text()};
  for (const analysis::Bound bound : analysis::kPathBounds)
    result.path[bound].ns = from["critical_path_ns"] ? from["critical_path_ns"][bound_key(bound)].whole() : 0;
  return result;
}

job::Pace read_pace(const JsonValue& from) {
  job::Pace pace{from["iteration_ns"].real(), from["spread"].maybe_real()};
  pace.median_ns = from["median_ns"].maybe_real().value_or(pace.iteration_ns);
  if (from["median_ns"]) read_rhythm_fields(from, pace);
  for (const JsonValue& length : from["slow_start_ns"].items()) pace.slow_start_ns.push_back(length.real());
  return pace;
}

job::Member read_member(const JsonValue& from) {
  job::Member member{.result = read_result(from),
                     .pauses_ns = from["pauses_ns"].whole(),
                     .shares_file = from["shares_file"].boolean()};
  read_communication(from, member);
  for (const JsonValue& each : from["occupations"].items())
    member.occupations.push_back(
        {read_place(each), each["kernel"].text(), each["state"].text(), each["total_ns"].whole()});
  if (const JsonValue pace = from["pace"]; pace && member.result.iterations) member.pace = read_pace(pace);
  for (const JsonValue& site : from["possible_blocking_sites"].items())
    member.possible_blockers.push_back(read_place(site));
  JsonWriter rest(false);
  rest.object([&] {
    for (const std::string& key : from.keys()) {
      if (!is_communication_key(key)) from[key].write(rest.key(key));
    }
  });
  member.saved = rest.take();
  return member;
}

}  // namespace

bool is_saved_result(const std::string& path) {
  bool has_format = false, has_content = false;
  JsonValue::scan_keys(path, [&](std::string_view key) {
    has_format |= key == "format";
    has_content |= key == "processes" || key == "job";
    return !(has_format && has_content) && key != "traceEvents";
  });
  return has_format && has_content;
}

job::Job read_saved_result(const std::string& path) {
  job::Job job;
  JsonValue::read_file(path, [&](const JsonValue& root) {
    if (root["format"].whole() > kJsonFormat) root["format"].refuse("is newer than this whywait reads; update whywait");
    if (!root["processes"]) root.refuse("is not a result of `whywait report --format json`");
    job.unreadable = root["job"]["unreadable"].texts();
    for (const JsonValue& process : root["processes"].items()) job.members.push_back(read_member(process));
  });
  return job;
}

}  // namespace whywait::report
