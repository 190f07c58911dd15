#include "analyzer/import/native/recording.hpp"

#include <algorithm>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/readers.hpp"
#include "analyzer/model/text.hpp"
#include "trace/open.hpp"

namespace whywait::import {
namespace native {

Facts::Facts(Database& database) {
  database.scan("process", "key value", [&](const Row& row) {
    auto& value = values_[std::string(row.text(0))];
    value.first = as_valid_utf8(row.text(1));
    value.second = row.maybe(1);
  });
}

std::string Facts::text(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? "" : found->second.first;
}

std::optional<std::int64_t> Facts::number(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : found->second.second;
}

Time end_of(Time start, std::optional<Time> duration) {
  if (!duration) return Draft::kOpenEnd;
  constexpr Time kFar = Draft::kOpenEnd / 4;
  return std::clamp(start, -kFar, kFar) + std::clamp(*duration, -kFar, kFar);
}

}  // namespace native

namespace {

void require_native_tables(const Database& database) {
  for (const char* table : {"process", "strings", "streams", "threads", "apis", "calls", "event_records", "syncs",
                            "launches", "kernels", "copies", "memsets", "losses", "notices"}) {
    if (!database.has_table(table)) throw model::InputError(format("is a whywait trace without its table {}", table));
  }
}

std::string loss_sentence(const std::string& reason, std::uint64_t records) {
  const std::string lost = count_text(records, "record");
  if (reason == "dropped") return format("CUPTI dropped {} for lack of a buffer.", lost);
  if (reason == "backlog") return format("Lost {} because the trace could not be written fast enough.", lost);
  if (reason == "untimed") return format("Lost {} that CUPTI could not time, as when GPU memory is full.", lost);
  if (reason == "unreadable") return format("Lost {} that CUPTI delivered incomplete or invalid.", lost);
  return format("Lost {} ({}).", lost, reason);
}

/// Whether the trace is whole, and if not, why.
void read_health(native::Recording& from, const native::Facts& facts, const std::string& path) {
  model::Process& process = from.draft.process;
  if (facts.text("state") != "finished") {
    process.complete = false;
    process.warnings.emplace_back(
        trace::is_being_recorded(path)
            ? "The program is still running: this is what it has recorded so far."
            : "The trace was not closed: the program was killed, crashed or is still running, and its last work is "
              "missing.");
  }
  from.database.scan("notices", "message incomplete", [&](const Row& row) {
    constexpr std::size_t kMostWarnings = 100;
    if (row[1] != 0) process.complete = false;
    std::string message = as_valid_utf8(row.text(0));
    auto& warnings = process.warnings;
    if (warnings.size() < kMostWarnings && std::find(warnings.begin(), warnings.end(), message) == warnings.end()) {
      warnings.push_back(std::move(message));
    }
  });
  std::map<std::string, std::uint64_t> losses;
  from.database.scan("losses", "records reason", [&](const Row& row) {
    // A loss of unknown size is still a loss.
    losses[as_valid_utf8(row.text(1))] += std::clamp<std::int64_t>(row[0], 1, std::int64_t{1} << 32);
  });
  for (const auto& [reason, records] : losses) {
    process.lost_records += records;
    process.warnings.push_back(loss_sentence(reason, records));
  }
  from.database.scan("captures", "start_ns end_ns", [&](const Row& row) {
    process.captures.push_back({row[0], row.maybe(1).value_or(Draft::kOpenEnd)});
  });
}

[[noreturn]] void refuse_idle_recording(const Draft& draft) {
  std::string message = "has no GPU activity: no kernel, copy or memset was recorded";
  std::vector<std::string> reasons = draft.process.warnings;
  for (std::string& sentence : draft.flaws.sentences()) reasons.push_back(std::move(sentence));
  if (draft.process.captures.empty() && reasons.empty()) reasons.emplace_back("Recording was never on.");
  if (!reasons.empty()) message += '.';
  for (const std::string& reason : reasons) message += ' ' + reason;
  throw NoGpuActivity(message);
}

}  // namespace

void describe_native(Database& database, TraceFile& file) {
  const native::Facts facts(database);
  file.run = facts.text("run");
  file.invocation = facts.text("invocation");
  file.idle = database.rows({"kernels", "copies", "memsets"}) == 0;
  file.label = facts.text("label");
  file.rank = rank_number(facts.number("rank"));
  file.world_size = positive_count(facts.number("world_size"));
  file.started_ns = unix_time(facts.number("origin_ns")).value_or(file.started_ns);
}

model::Process read_native(Database& database, const std::string& path, const Progress& progress) {
  require_native_tables(database);
  database.expect({"calls", "kernels", "copies", "memsets", "syncs", "event_records", "ranges"}, progress);
  native::Recording from{database};
  from.draft.reserve(database.rows({"kernels", "copies", "memsets"}), database.rows({"calls"}),
                     database.rows({"syncs", "event_records"}));
  const native::Facts facts(database);
  from.draft.process.identity = {.source = model::Source::Native,
                                 .command = facts.text("command"),
                                 .host = facts.text("host"),
                                 .run = facts.text("run"),
                                 .label = facts.text("label"),
                                 .pid = facts.number("pid"),
                                 .rank = rank_number(facts.number("rank")),
                                 .world_size = positive_count(facts.number("world_size"))};
  from.draft.process.origin_ns = unix_time(facts.number("origin_ns"));
  from.draft.process.timestamps_on_host = facts.number("timestamps_on_host") == 1;
  from.draft.process.buffers.recorded = facts.number("buffers") == 1;
  from.draft.process.buffers.came_late = facts.number("block").has_value();
  from.draft.last_alive = facts.number("last_write_ns");
  read_health(from, facts, path);
  native::read_dictionaries(from);
  native::read_stacks(from);
  native::read_host_records(from);
  native::read_samples(from, facts);
  native::read_device_records(from);
  native::read_migrations(from);
  if (from.draft.process.ops.size() == 0) refuse_idle_recording(from.draft);
  native::read_graphs(from);
  model::Process process = assemble(std::move(from.draft));
  native::borrow_stacks(process);
  native::resolve_given(from, process);
  native::set_untimed_aside(process);
  return process;
}

}  // namespace whywait::import
