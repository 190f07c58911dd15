#include <algorithm>
#include <climits>

#include "analyzer/import/draft/messages.hpp"
#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

std::uint8_t recorded_call_flags(std::int64_t flags) {
  return ((flags & trace::kCaptured) != 0 ? model::kCaptured : 0) |
         ((flags & trace::kBorrowedStack) != 0 ? model::kBorrowedStack : 0) |
         ((flags & trace::kInsideMpi) != 0 ? model::kInsideMpi : 0) |
         ((flags & trace::kProgrammatic) != 0 ? model::kProgrammatic : 0) |
         ((flags & trace::kNotLookedAt) != 0 ? model::kNotLookedAt : 0);
}

void read_recorded_calls(Recording& from) {
  Draft& draft = from.draft;
  const bool recorded = draft.process.buffers.recorded;
  IdTable<ApiName> apis;
  from.database.scan("apis", "id name", [&](const Row& row) { apis[row[0]] = draft.api(row.text(1)); });
  const auto read = [&](const Row& row) {
    const auto start = row.maybe(0), duration = row.maybe(1), stack = row.maybe(7);
    const ThreadId* thread = from.threads.find(row[2]);
    const ApiName* api = apis.find(row[3]);
    if (!start || !thread || !api) return draft.flaws.count(Flaw::Incomplete);
    model::Call call{*start, end_of(*start, duration), *thread};
    call.stream = from.streams.get(row.maybe(6), kNone);
    if (draft.process.apis[api->api].kind == model::ApiKind::DeviceSync && row.maybe(5)) {
      call.stream = draft.stream(kUnstated, row[5], kUnstated);
    }
    // Stack 0 is the empty one: a sample of which nothing is known.
    if (stack) call.stack = from.stacks.get(stack, 0);
    call.flags = recorded_call_flags(row[9]) | (duration ? 0 : model::kNeverReturned);
    call.result = error_code(row[8]);
    const model::ApiKind kind = draft.process.apis[api->api].kind;
    if (recorded && (row.maybe(10) || kind == model::ApiKind::GraphLaunch)) {
      call.given = static_cast<Index>(from.given.size());
      // The recorder reads a call's addresses as it ends, but by then what a free was given has gone.
      from.given.push_back({is_free(kind) ? call.start : call.end, row.maybe(10), row.maybe(11)});
    }
    draft.add_call(call, *api, row[4]);
  };
  constexpr std::string_view kColumns = "start_ns duration_ns thread api correlation context stream stack result flags";
  from.database.scan("calls", std::string(kColumns) + (recorded ? " addresses scalars" : ""), read);
}

void read_recorded_syncs(Recording& from, const char* table) {
  from.database.scan(table, "correlation stream event link context?", [&](const Row& row) {
    StreamId stream = from.streams.get(row.maybe(1), kNone);
    if (stream == kNone && row.maybe(4)) stream = from.draft.stream(kUnstated, row[4], kUnstated);
    from.draft.add_note({.correlation = optional_id(row[0]),
                         .stream = stream,
                         .event = optional_id(row[2]),
                         .recording = optional_id(row[3])});
  });
}

void read_recorded_ranges(Recording& from) {
  Draft& draft = from.draft;
  IdTable<StringId> names;
  from.database.scan("ranges", "start_ns duration_ns thread name kind domain", [&](const Row& row) {
    if (row[4] == static_cast<int>(trace::RangeKind::Mark)) return;
    const auto start = row.maybe(0);
    const ThreadId* thread = from.threads.find(row[2]);
    if (!start || !thread) return draft.flaws.count(Flaw::Incomplete);
    StringId& name = names[row[3]];
    if (name == 0) name = draft.text(plain_range_name(from.text(row[3])));
    draft.add_range(
        {*start, end_of(*start, row.maybe(1)), name, *thread, !is_runtimes_domain(from.text(row.maybe(5)))});
  });
}

void read_recorded_messages(Recording& from) {
  constexpr std::string_view kColumns =
      "time_ns thread done_ns done_thread pattern communicator ranks rank peer tag sequence bytes";
  from.database.scan("messages", kColumns, [&](const Row& row) {
    const auto small = [&](int column) {
      return static_cast<int>(std::clamp<std::int64_t>(row.maybe(column).value_or(-1), -1, INT_MAX));
    };
    const auto message = recorded_message({.communicator = static_cast<std::uint64_t>(row[5]),
                                           .sequence = row.maybe(10).value_or(-1),
                                           .bytes = row.maybe(11).value_or(-1),
                                           .ranks = small(6),
                                           .rank = small(7),
                                           .peer = small(8),
                                           .tag = small(9),
                                           .pattern = static_cast<trace::Pattern>(row[4])});
    const ThreadId *thread = from.threads.find(row[1]), *done_thread = from.threads.find(row.maybe(3));
    if (!message || thread == nullptr) return;
    const auto number = [&](const ThreadId* id) { return id == nullptr ? 0 : from.draft.thread_keys[*id][0]; };
    from.draft.add_message({*message,
                            row.maybe(2) ? MessageNote::Clue::MpiCalls : MessageNote::Clue::NextLaunch,
                            {row[0], end_of(row[2], 0)},
                            number(thread),
                            number(done_thread)});
  });
}

void read_recorded_overheads(Recording& from) {
  from.database.scan("overheads", "start_ns duration_ns thread kind", [&](const Row& row) {
    model::Overhead overhead{row[0], end_of(row[0], row[1]), from.threads.get(row.maybe(2), kNone)};
    switch (static_cast<trace::OverheadKind>(row[3])) {
      case trace::OverheadKind::Tracer: overhead.kind = model::OverheadKind::Tracer; break;
      case trace::OverheadKind::ModuleLoad: overhead.kind = model::OverheadKind::ModuleLoad; break;
      case trace::OverheadKind::QueueFull: overhead.kind = model::OverheadKind::QueueFull; break;
      default: return;
    }
    from.draft.add_overhead(overhead);
  });
}

}  // namespace

void read_host_records(Recording& from) {
  read_recorded_calls(from);
  read_recorded_syncs(from, "event_records");
  read_recorded_syncs(from, "syncs");
  read_recorded_ranges(from);
  read_recorded_messages(from);
  read_recorded_overheads(from);
}

}  // namespace whywait::import::native
