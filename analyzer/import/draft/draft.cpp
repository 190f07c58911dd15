#include "analyzer/import/draft/draft.hpp"

#include <algorithm>

#include "analyzer/import/demangle.hpp"
#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/limits.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

constexpr Time kSlowGetter = 100'000;
constexpr model::ErrorCode kErrorNotReady = 600;
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 44;
constexpr std::int64_t kMostDevices = 1 << 16;

void require_room(std::size_t rows, const char* what) {
  if (rows >= limits::kRecords) {
    throw model::InputError(
        format("has more than the limit of {}; trace a shorter stretch", count_text(limits::kRecords, what)));
  }
}

bool launchable(const std::array<std::int64_t, 9>& configuration) {
  constexpr std::array<std::int64_t, 6> kLargest = {0x7fffffff, 0xffff, 0xffff, 1024, 1024, 1024};
  for (std::size_t axis = 0; axis < kLargest.size(); ++axis) {
    if (configuration[axis] < 1 || configuration[axis] > kLargest[axis]) return false;
  }
  return configuration[3] * configuration[4] * configuration[5] <= 1024;
}

}  // namespace

void Draft::reserve(std::size_t operations, std::size_t calls, std::size_t sync_notes) {
  process.ops.for_each_column([&](auto& column) { column.reserve(operations); });
  process.calls.for_each_column([&](auto& column) { column.reserve(calls); });
  op_correlations.reserve(operations);
  call_correlations.reserve(calls);
  notes.reserve(sync_notes);
}

StringId Draft::text(std::string_view bytes) {
  if (const auto known = process.strings.find(bytes)) return *known;
  const std::string valid = as_valid_utf8(bytes);
  if (valid.size() == bytes.size()) return process.strings.intern(bytes);
  return repaired_.get(bytes, [&](std::string_view) {
    flaws.count(Flaw::NotUtf8);
    return process.strings.intern(valid);
  });
}

KernelName Draft::kernel(std::string_view name) {
  const std::string plain = demangled(name);
  return {text(plain.empty() ? "unnamed kernel" : plain), kernel_kind_of(plain)};
}

ApiName Draft::api(std::string_view name) {
  return apis_.get(plain_api_name(name), [&](std::string_view plain) {
    const auto kind = api_kind_of(plain);
    process.apis.push_back({text(plain.empty() ? "unnamed call" : plain), kind.value_or(model::ApiKind::Other)});
    return ApiName{static_cast<Index>(process.apis.size() - 1), !kind};
  });
}

Index Draft::launch(const std::array<std::int64_t, 9>& configuration) {
  if (const Index known = launch_keys_.find(configuration); known != kNone) return known;
  if (!launchable(configuration)) return kNone;
  const auto at = [&](std::size_t field) { return static_cast<std::uint32_t>(configuration[field]); };
  const auto amount = [&](std::size_t field, std::int64_t most) {
    return configuration[field] < 0 || configuration[field] > most ? 0 : at(field);
  };
  process.launches.push_back(
      {{at(0), at(1), at(2)}, {at(3), at(4), at(5)}, amount(6, 1024), amount(7, 1 << 24), at(8) != 0});
  return launch_keys_.intern(configuration);
}

void Draft::repair_times(Time& start, Time& end) {
  // So that any two can be subtracted. Times that are cut here are wild, and go later.
  for (Time* time : {&start, &end}) {
    if (*time != kOpenEnd) *time = std::clamp(*time, -kOpenEnd, kOpenEnd - 1);
  }
  if (end < start) flaws.count(Flaw::EndsBeforeStart);
  end = std::max(end, start);
}

void Draft::add_operation(model::Operation operation, std::int64_t correlation) {
  const std::int64_t device = stream_keys[operation.stream][0];
  if (device < 0 || device >= kMostDevices) return flaws.count(Flaw::Incomplete);
  require_room(op_correlations.size(), "GPU operation");
  repair_times(operation.start, operation.end);
  if (operation.bytes > kMostBytes) operation.bytes = 0;
  process.ops.add(operation);
  op_correlations.push_back(optional_id(correlation));
}

void Draft::add_call(model::Call call, ApiName name, std::int64_t correlation) {
  repair_times(call.start, call.end);
  if (name.getter && call.end - call.start < kSlowGetter && !model::is_sticky(call.result)) return;
  require_room(call_correlations.size(), "API call");
  call.api = name.api;
  if (call.result == kErrorNotReady && !name.getter) call.flags |= model::kNotReady;
  // MPI has codes of its own, and a getter's failure is an answer.
  if (process.apis[name.api].kind == model::ApiKind::Mpi || (name.getter && !model::is_sticky(call.result)))
    call.result = 0;
  process.calls.add(call);
  call_correlations.push_back(optional_id(correlation));
}

void Draft::add_range(model::Range range) {
  require_room(process.ranges.size(), "range");
  repair_times(range.start, range.end);
  range.names_work = range.names_work && !is_runtimes_range(process.strings[range.name]);
  process.ranges.push_back(range);
}

void Draft::add_overhead(model::Overhead overhead) {
  require_room(process.overheads.size(), "overhead record");
  repair_times(overhead.start, overhead.end);
  process.overheads.push_back(overhead);
}

void Draft::add_migration(model::Migration migration) {
  require_room(process.migrations.size(), "migration");
  repair_times(migration.start, migration.end);
  if (migration.bytes > kMostBytes) migration.bytes = 0;
  process.migrations.push_back(migration);
}

void Draft::add_scope(Scope scope) {
  require_room(scopes.size(), "operator");
  repair_times(scope.start, scope.end);
  scopes.push_back(scope);
}

void Draft::add_event(TimedEvent event, bool python) {
  std::vector<TimedEvent>& events = python ? python_events : operator_events;
  require_room(events.size(), python ? "Python call" : "operator");
  events.push_back(event);
}

void Draft::add_span(model::HostSpan span) {
  require_room(process.host.spans.size(), "host sample");
  for (Time* time : {&span.start, &span.end}) *time = std::min(*time, kOpenEnd - 1);
  repair_times(span.start, span.end);
  process.host.spans.push_back(span);
}

void Draft::add_child(model::ChildSample child) {
  require_room(process.host.children.size(), "sample of a child process");
  child.time = std::clamp(child.time, -kOpenEnd, kOpenEnd - 1);
  child.cpu_ns = std::clamp<Time>(child.cpu_ns, 0, limits::kTimeFromMiddle);
  process.host.children.push_back(child);
}

void Draft::add_message(MessageNote note) {
  require_room(messages.size(), "message");
  if (note.message.bytes > kMostBytes) note.message.bytes.reset();
  if (note.message.sequence > static_cast<std::uint64_t>(model::kMaxTime)) note.message.sequence.reset();
  messages.push_back(note);
}

void Draft::add_note(SyncNote note) {
  require_room(notes.size(), "sync record");
  if (note.time) note.time = std::clamp(*note.time, -kOpenEnd, kOpenEnd);
  note.context_only = note.stream != kNone && stream_keys[note.stream][2] == kUnstated;
  if (note.correlation != 0) notes.push_back(note);
}

}  // namespace whywait::import
