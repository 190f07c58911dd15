#include <charconv>
#include <climits>

#include "analyzer/model/text.hpp"
#include "analyzer/report/json/communication_json.hpp"

namespace whywait::report {
namespace {

void write_series(JsonWriter& json, const job::Series& series, bool with_calls) {
  json.object([&] {
    json.field("name", series.name);
    json.field_or_null("where", series.where);
    json.field("library", series.library);
    json.field_or_null("communicator", communicator_text(series.communicator));
    json.field("group_size", series.group_size);
    json.field("one_to_one", series.one_to_one);
    json.field("bytes", series.bytes);
    json.field("bus_bytes", series.bus_bytes);
    json.field("device", series.device);
    json.field("lane", series.lane);
    json.field("count", series.count);
    json.field("total_ns", series.total_ns);
    json.field("waiting_ns", series.waiting_ns);
    json.field("matched", series.matched);
    json.field("came_last", series.came_last);
    if (!with_calls) return json.key("calls").null();
    json.key("calls").object([&] {
      json.field("in_trace", series.in_trace);
      json.field("first", series.first);
      json.key("start_ns").array(series.calls, [&](model::Interval call) { json.value(call.start); });
      json.key("end_ns").array(series.calls, [&](model::Interval call) { json.value(call.end); });
    });
  });
}

job::Series read_series(const JsonValue& from) {
  job::Series series{.name = from["name"].text(),
                     .where = from["where"].text(),
                     .library = from["library"].text(),
                     .device = from["device"].maybe<int>(INT_MAX),
                     .lane = static_cast<int>(from["lane"].whole(INT_MAX)),
                     .communicator = read_communicator(from["communicator"]),
                     .group_size = from["group_size"].maybe<int>(INT_MAX),
                     .one_to_one = from["one_to_one"] && from["one_to_one"].boolean(),
                     .count = static_cast<std::uint64_t>(from["count"].whole()),
                     .total_ns = from["total_ns"].whole(),
                     .bytes = from["bytes"].maybe_real(),
                     .bus_bytes = from["bus_bytes"].maybe_real(),
                     .waiting_ns = from["waiting_ns"].maybe<model::Time>(model::kMaxTime),
                     .matched = static_cast<std::uint64_t>(from["matched"].whole()),
                     .came_last = static_cast<std::uint64_t>(from["came_last"].whole())};
  if (series.library.empty()) series.library = series.device ? "nccl" : "mpi";  // Format 1 knew no others.
  const JsonValue calls = from["calls"];
  if (!calls) return series;
  series.in_trace = calls["in_trace"].whole();
  series.first = calls["first"].whole();
  const std::vector<JsonValue> starts = calls["start_ns"].items(), ends = calls["end_ns"].items();
  if (starts.size() != ends.size()) calls.refuse("must have as many ends as starts");
  if (starts.size() > job::kCallsKept) calls.refuse("has more calls than whywait keeps");
  for (std::size_t at = 0; at < starts.size(); ++at) {
    if (ends[at].whole() < starts[at].whole()) ends[at].refuse("is before its start");
    series.calls.push_back({starts[at].whole(), ends[at].whole()});
  }
  return series;
}

void write_in_job(JsonWriter& json, const job::InJob& in_job) {
  json.object([&] {
    json.key("findings").array(in_job.findings, [&](const std::optional<job::InJob::Gain>& gain) {
      if (!gain) return json.null();
      json.object([&] {
        json.field("gain", gain->expected);
        json.field("low", gain->low);
        json.field("high", gain->high);
        json.field("after_others", gain->after_others);
      });
    });
    json.field("gain_if_on_time", in_job.gain_if_on_time);
    json.field("upper_bound", in_job.bounded);
    json.field("error", in_job.error);
    json.field("error_with_typical_transfers", in_job.error_with_typical_transfers);
  });
}

job::InJob read_in_job(const JsonValue& from) {
  job::InJob in_job{.gain_if_on_time = from["gain_if_on_time"].maybe_real(),
                    .bounded = from["upper_bound"].boolean(),
                    .error = from["error"].maybe_real(),
                    .error_with_typical_transfers = from["error_with_typical_transfers"].maybe_real()};
  const auto share = [](const JsonValue& value) { return std::min(value.real(), 1.0); };
  for (const JsonValue& gain : from["findings"].items()) {
    in_job.findings.emplace_back();
    if (gain)
      in_job.findings.back() = {share(gain["gain"]), share(gain["low"]), share(gain["high"]),
                                gain["after_others"].boolean()};
  }
  return in_job;
}

}  // namespace

bool is_communication_key(std::string_view key) {
  return key == "communication" || key == "in_job" || key == "for_peers";
}

void write_communication(JsonWriter& json, const job::Member& member, bool for_peers) {
  json.key("communication").array(member.communication.series, [&](const job::Series& series) {
    write_series(json, series, for_peers);
  });
  if (member.in_job.error) write_in_job(json.key("in_job"), member.in_job);
  if (for_peers && !member.communication.series.empty()) write_for_peers(json.key("for_peers"), member);
}

void read_communication(const JsonValue& from, job::Member& member) {
  for (const JsonValue& series : from["communication"].items())
    member.communication.series.push_back(read_series(series));
  if (from["in_job"]) member.in_job = read_in_job(from["in_job"]);
  if (from["for_peers"]) read_for_peers(from["for_peers"], member);
}

std::string communicator_text(std::optional<std::uint64_t> communicator) {
  return communicator ? format("{:016x}", *communicator) : "";
}

std::optional<std::uint64_t> read_communicator(const JsonValue& from) {
  if (!from) return std::nullopt;
  const std::string text = from.text();
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id, 16);
  if (error != std::errc() || end != text.data() + text.size()) from.refuse("must be a hexadecimal number");
  return id;
}

}  // namespace whywait::report
