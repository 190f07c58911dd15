#include "analyzer/report/timeline/lanes.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

using analysis::Cause;
using analysis::IntervalSet;
using model::CallId;
using model::Index;
using model::Interval;
using model::kNone;
using model::OpId;
using model::OpKind;
using model::StreamId;
using model::ThreadId;
using model::Time;

constexpr std::size_t kMostLaneRows = 128;  // As many kernels as a GPU can run at once.

/// Makes lanes as they are first asked for, and keeps them in the order in which they are drawn.
class LaneSet {
 public:
  explicit LaneSet(const model::Process& process) : process_(process) {}

  Lane& thread(ThreadId thread, LaneKind kind) {
    return find({0, thread.row(), static_cast<Index>(kind)}, [&] {
      return Lane{kind, "Host", thread == kNone ? "any thread" : analysis::thread_label(process_, thread),
                  kind == LaneKind::Ranges ? "ranges" : "calls"};
    });
  }

  Lane& host_code() {
    return find({0, kNone, static_cast<Index>(LaneKind::HostCode)}, [] {
      return Lane{LaneKind::HostCode, "Host", "code that the GPU waited for"};
    });
  }

  Lane& stream(StreamId stream) {
    const model::Stream& row = process_.streams[stream];
    return on_device(row.device, LaneKind::Stream, stream.row(), [&](Lane& lane) {
      lane.name = analysis::stream_label(process_, stream);
      if (row.priority.value_or(0) != 0) lane.note = format("priority {}", *row.priority);
    });
  }

  /// One that a fix adds. It comes after the program's own.
  Lane& new_stream(Index number, const analysis::Preview::Stream& added) {
    const model::Stream& row = process_.streams[added.recorded];
    return on_device(row.device, LaneKind::Stream, process_.streams.size() + number, [&](Lane& lane) {
      lane.name = added.added;
      lane.note = "new";
    });
  }

  Lane& stalls(Index device) {
    return on_device(device, LaneKind::Stalls, 0, [](Lane& lane) { lane.name = "no kernel ran"; });
  }

  /// A trace does not say which of several engines took a copy, so they go by direction.
  Lane& engine(Index device, OpKind kind) {
    const bool shared = process_.devices[device].copy_engines == 1;
    return on_device(device, LaneKind::Engine, shared ? 0 : static_cast<Index>(kind), [&](Lane& lane) {
      lane.name = format("{} engine", shared                ? "copy"
                                      : kind == OpKind::H2D ? "H2D"
                                      : kind == OpKind::D2H ? "D2H"
                                                            : "peer");
    });
  }

  Lane& migrations(Index device) {
    return on_device(device, LaneKind::Engine, kNone, [](Lane& lane) { lane.name = "managed memory"; });
  }

  std::vector<Lane> take() {
    std::vector<Lane> lanes;
    for (auto& [key, lane] : lanes_) lanes.push_back(std::move(lane));
    return lanes;
  }

 private:
  using Key = std::array<Index, 3>;

  template <typename Make>
  Lane& find(Key key, Make make) {
    const auto found = lanes_.find(key);
    return found != lanes_.end() ? found->second : lanes_.emplace(key, make()).first->second;
  }

  template <typename Name>
  Lane& on_device(Index device, LaneKind kind, Index number, Name name) {
    return find({device + 1, static_cast<Index>(kind), number}, [&] {
      Lane lane{kind, format("GPU {}", process_.devices[device].id)};
      name(lane);
      return lane;
    });
  }

  const model::Process& process_;
  std::map<Key, Lane> lanes_;
};

template <typename Rows, typename When>
void sort_outermost_first(Rows& rows, When when) {
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) {
    return std::pair(when(a).start, -when(a).end) < std::pair(when(b).start, -when(b).end);
  });
}

void add_host(const model::Process& process, const analysis::Detail& detail, const IntervalSet& shown, Labels& labels,
              LaneSet& lanes) {
  const auto when = [](const model::Range& range) { return Interval{range.start, range.end}; };
  std::vector<model::Range> ranges;
  for (const model::Range& range : process.ranges) {
    if (shown.touches(when(range))) ranges.push_back(range);
  }
  sort_outermost_first(ranges, when);
  for (const model::Range& range : ranges)
    lanes.thread(range.thread, LaneKind::Ranges).add({when(range), labels.of_range(range.name)});

  const model::Calls& calls = process.calls;
  for (const CallId call : calls.ids()) {
    const Interval span{calls.start[call], calls.end[call]};
    if (!shown.touches(span)) continue;
    const OpId blocker = detail.blocked[call] ? detail.blockers[call] : kNone;
    lanes.thread(calls.thread[call], LaneKind::Calls)
        .add({span, labels.of_call(call, detail.blocked[call]), call_item(process, call), blocker.row()});
  }
}

/// Only the part of a wait in which the operation is next in its row: before that, what is ahead of it is drawn.
void add_waits(Lane& lane, Lane::Row& row, OpId op, Time start, const analysis::Wait& wait, const IntervalSet& shown,
               Labels& labels) {
  const Time row_free = row.empty() ? 0 : row.back().when.end;
  Time stream_free = 0;
  for (const Lane::Row& other : lane.rows)
    stream_free = std::max(stream_free, other.empty() ? 0 : other.back().when.end);
  const auto add = [&](Time from, Time to, Cause cause, OpId blocker) {
    from = std::max(from, is_hold(cause) ? row_free : stream_free);
    if (from < to && cause != Cause::Dispatch && shown.touches({from, to}))
      row.push_back({{from, to}, labels.of_wait(cause), op.row(), blocker.row()});
  };
  add(wait.issued, wait.ready, wait.not_ready, wait.dependency);
  add(wait.ready, wait.at_head, wait.queued, wait.ahead);
  add(wait.at_head, wait.released, wait.held, wait.holder);
  add(wait.released, start, wait.rest, kNone);
}

void add_operations(const model::Process& process, const analysis::Detail& detail, const IntervalSet& shown,
                    Labels& labels, LaneSet& lanes) {
  const model::Operations& ops = process.ops;
  for (const OpId op : ops.ids()) {
    if (!shown.touches({ops.start[op], ops.end[op]})) continue;
    const Slice slice{{ops.start[op], ops.end[op]}, labels.of_op(op), op.row(), call_item(process, ops.call[op])};
    Lane& lane = lanes.stream(ops.stream[op]);
    if (Lane::Row* row = lane.row_for(slice.when.start)) {
      add_waits(lane, *row, op, slice.when.start, detail.waits[op], shown, labels);
      row->push_back(slice);
    }
    if (is_transfer(ops.kind[op])) lanes.engine(process.device_of(op), ops.kind[op]).add(slice);
  }
}

}  // namespace

Lane::Row* Lane::row_for(Time start) {
  for (Row& row : rows) {
    if (row.empty() || row.back().when.end <= start) return &row;
  }
  if (rows.size() < kMostLaneRows) return &rows.emplace_back();
  ++crowded_out;
  return nullptr;
}

void Lane::add(const Slice& slice) {
  if (Row* row = row_for(slice.when.start)) row->push_back(slice);
}

std::vector<Lane> recorded_lanes(const model::Process& process, const analysis::Result& result,
                                 const analysis::Detail& detail, const IntervalSet& shown, Labels& labels) {
  LaneSet lanes(process);
  add_host(process, detail, shown, labels, lanes);
  for (const auto& [when, row, waiter] : detail.host_time) {
    if (shown.touches(when))
      lanes.host_code().add({when, labels.of_host_code(row, (*result.host_time)[row]), waiter.row()});
  }
  add_operations(process, detail, shown, labels, lanes);
  for (const auto& [device, cause, seen] : detail.stalls) {
    if (seen.when.length() <= 0 || !shown.touches(seen.when)) continue;
    const bool on_host = seen.call != kNone && (is_late(cause) || seen.blocker == kNone);
    // The call of a stall on host work is the one that ended it, not one that it waited for.
    const Index blocker = cause == Cause::HostWork ? kNone
                          : on_host                ? call_item(process, seen.call)
                                                   : seen.blocker.row();
    lanes.stalls(device).add({seen.when, labels.of_wait(cause), seen.waiter.row(), blocker});
  }
  std::vector<model::Migration> migrations = process.migrations;
  const auto when = [](const model::Migration& migration) { return Interval{migration.start, migration.end}; };
  sort_outermost_first(migrations, when);
  for (const model::Migration& migration : migrations) {
    if (shown.touches(when(migration)))
      lanes.migrations(migration.device).add({when(migration), labels.of_migration()});
  }
  return lanes.take();
}

std::vector<Lane> predicted_lanes(const model::Process& process, const analysis::Preview& preview, Time shift,
                                  const IntervalSet& shown, Labels& labels) {
  const auto shifted = [&](const auto& row) { return Interval{row.when.start + shift, row.when.end + shift}; };
  LaneSet lanes(process);
  auto calls = preview.calls;
  sort_outermost_first(calls, shifted);
  for (const auto& row : calls) {
    if (!shown.touches({process.calls.start[row.call], process.calls.end[row.call]})) continue;
    lanes.thread(process.calls.thread[row.call], LaneKind::Calls)
        .add({shifted(row), labels.of_call(row.call, {}), call_item(process, row.call)});
  }
  auto operations = preview.operations;
  sort_outermost_first(operations, shifted);
  for (const auto& row : operations) {
    if (!shown.touches({process.ops.start[row.op], process.ops.end[row.op]})) continue;
    const analysis::Preview::Stream& stream = preview.streams[row.stream];
    Lane& lane = stream.added.empty() ? lanes.stream(stream.recorded) : lanes.new_stream(row.stream, stream);
    lane.add({shifted(row), labels.of_op(row.op), row.op.row(), call_item(process, process.ops.call[row.op])});
  }
  return lanes.take();
}

}  // namespace whywait::report
