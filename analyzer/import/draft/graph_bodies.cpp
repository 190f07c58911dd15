// The nodes that the GPU starts by itself, in a conditional node's body or a graph launched from the device, carry no
// correlation id. Each belongs to a graph launch that its stream had reached and had not got past.
#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

constexpr Time kUnalignedClocks = 50'000;
constexpr std::size_t kRecentLanes = 16;  // Streams in which launches are taken to run at once.

struct LaunchSpan {
  CallId call = kNone;
  StreamId stream = kNone;
  Time begin = 0;                      // When it had been called, and its stream had nothing else left.
  Time bound = model::kMaxTime;        // By when it was seen to be over.
  std::optional<model::Interval> own;  // Of the operations that carry its id.
  Index previous = kNone;              // In its stream.
  StreamId body_stream = kNone;        // Where the driver ran its body.
};

class LaunchLister {
 public:
  explicit LaunchLister(const model::Process& process)
      : process_(process),
        calls_(process.calls),
        first_op_(calls_.size(), kNone),
        end_(calls_.size(), -model::kMaxTime) {
    for (const OpId op : process.ops.ids()) {
      const CallId call = process.ops.call[op];
      if (call == kNone) continue;
      first_op_[call] = std::min(first_op_[call], op);
      end_[call] = std::max(end_[call], process.ops.end[op]);
    }
  }

  std::vector<LaunchSpan> list() {
    for (const CallId call : calls_.ids()) {
      const ApiKind kind = process_.api_kind(call);
      const OpId op = first_op_[call];
      if ((calls_.flags[call] & model::kCaptured) != 0 || calls_.result[call] != 0) continue;
      if (kind == ApiKind::GraphLaunch) {
        if (!wraps_launch(call)) add_launch(call);
      } else if (op != kNone) {
        Lane& lane = lanes_[process_.ops.stream[op]];
        close(lane, process_.ops.start[op]);
        lane.drained = end_[call];
      } else if (kind == ApiKind::StreamSync) {
        close(lanes_[calls_.stream[call]], calls_.end[call]);
      } else if (kind == ApiKind::DeviceSync && process_.devices.size() == 1) {
        for (const StreamId stream : std::exchange(launched_into_, {})) close(lanes_[stream], calls_.end[call]);
      }
    }
    return std::move(launches_);
  }

 private:
  struct Lane {
    Time drained = -model::kMaxTime;
    Index latest = kNone;
    std::vector<Index> open;
  };

  void close(Lane& lane, Time bound) {
    for (const Index launch : std::exchange(lane.open, {})) launches_[launch].bound = bound;
  }

  /// The next of its thread, if that comes soon.
  CallId next_call(CallId call) const {
    constexpr Index kCallsSearched = 64;
    for (const CallId next : IdRange<CallId>{call + 1, std::min(call + kCallsSearched, calls_.end_id())}) {
      if (calls_.thread[next] == calls_.thread[call]) return next;
    }
    return kNone;
  }

  /// Some sources have both the runtime's call and the driver's inside it.
  bool wraps_launch(CallId call) const {
    const CallId next = next_call(call);
    return first_op_[call] == kNone && next != kNone && calls_.start[next] < calls_.end[call] &&
           process_.api_kind(next) == ApiKind::GraphLaunch;
  }

  StreamId stream_of(CallId call) const {
    if (calls_.stream[call] != kNone) return calls_.stream[call];
    if (first_op_[call] != kNone) return process_.ops.stream[first_op_[call]];
    // With nothing else to go by, it is the stream that its thread next waits for or marks.
    const CallId next = next_call(call);
    const ApiKind kind = next == kNone ? ApiKind::Other : process_.api_kind(next);
    return kind == ApiKind::StreamSync || kind == ApiKind::EventRecord ? calls_.stream[next] : kNone;
  }

  void add_launch(CallId call) {
    const StreamId stream = stream_of(call);
    Lane& lane = lanes_[stream];
    LaunchSpan launch{.call = call, .stream = stream, .begin = std::max(calls_.start[call], lane.drained)};
    if (const OpId op = first_op_[call]; op != kNone) {
      launch.own = {process_.ops.start[op], end_[call]};
      close(lane, launch.own->start);
      lane.drained = launch.own->end;
    }
    launch.previous = std::exchange(lane.latest, launches_.size());
    lane.open.push_back(lane.latest);
    launched_into_.push_back(stream);
    launches_.push_back(launch);
  }

  const model::Process& process_;
  const model::Calls& calls_;
  Table<CallId, OpId> first_op_;
  Table<CallId, Time> end_;
  std::map<StreamId, Lane> lanes_;
  std::vector<StreamId> launched_into_;  // Since the last device sync.
  std::vector<LaunchSpan> launches_;
};

class BodyLinker {
 public:
  explicit BodyLinker(model::Process& process)
      : process_(process), ops_(process.ops), launches_(LaunchLister(process).list()), by_begin_(launches_.size()) {
    std::iota(by_begin_.begin(), by_begin_.end(), 0);
    std::stable_sort(by_begin_.begin(), by_begin_.end(),
                     [&](Index a, Index b) { return launches_[a].begin < launches_[b].begin; });
  }

  /// Operations must come in order. Returns whether it has a launch.
  bool link(OpId op) {
    Habit& habit = habits_[{ops_.graph_node[op], ops_.name[op], ops_.stream[op]}];
    Index found = choose(op, habit, ops_.start[op]);
    if (found == kNone) found = choose(op, habit, ops_.start[op] + kUnalignedClocks);
    if (found == kNone) return false;
    LaunchSpan& launch = launches_[found];
    launch.body_stream = ops_.stream[op];
    habit.lane = launch.stream;
    habit.leads |= launch.own && ops_.start[op] < launch.own->start;
    ops_.call[op] = launch.call;
    process_.calls.stream[launch.call] = launch.stream;
    return true;
  }

 private:
  /// What earlier runs of a node have shown.
  struct Habit {
    std::optional<StreamId> lane;
    bool leads = false;  // It comes before its launch's own operations.
  };

  bool may_hold(Index row, OpId op) const {
    if (row == kNone) return false;
    const LaunchSpan& launch = launches_[row];
    return ops_.end[op] - kUnalignedClocks <= launch.bound && ops_.start[op] < launch.bound &&
           (launch.stream == kNone || process_.streams[launch.stream].device == process_.device_of(op));
  }

  Index choose(OpId op, const Habit& habit, Time moment) {
    for (; begun_ < by_begin_.size() && launches_[by_begin_[begun_]].begin <= moment; ++begun_) {
      const StreamId stream = launches_[by_begin_[begun_]].stream;
      std::erase_if(current_, [&](Index row) { return launches_[row].stream == stream; });
      if (current_.size() == kRecentLanes) current_.erase(current_.begin());
      current_.push_back(by_begin_[begun_]);
    }
    const Time start = ops_.start[op];
    const auto likelihood = [&](Index row) {
      const LaunchSpan& launch = launches_[row];
      // A launch with no operation of its own ran something, and of several such the first has begun first.
      const Time active = !launch.own                 ? -launch.begin
                          : launch.own->start < start ? std::min(launch.own->end, start)
                                                      : launch.begin;
      return std::tuple(habit.lane == launch.stream,
                        launch.body_stream == kNone || launch.body_stream == ops_.stream[op], !launch.own, active);
    };
    Index best = kNone;
    for (Index row : current_) {
      const LaunchSpan& launch = launches_[row];
      // Between the operations of two queued launches, it ends the one or begins the other.
      if (launch.own && start < launch.own->start && !habit.leads && may_hold(launch.previous, op))
        row = launch.previous;
      if (may_hold(row, op) && (best == kNone || likelihood(row) > likelihood(best))) best = row;
    }
    return best;
  }

  model::Process& process_;
  model::Operations& ops_;
  std::vector<LaunchSpan> launches_;
  std::vector<Index> by_begin_;
  std::size_t begun_ = 0;
  std::vector<Index> current_;  // Of each stream, the last launch to have begun.
  std::map<std::tuple<Index, StringId, StreamId>, Habit> habits_;
};

}  // namespace

std::size_t link_graph_bodies(model::Process& process, std::span<const OpId> nodes) {
  if (nodes.empty()) return 0;
  BodyLinker linker(process);
  std::size_t unlinked = 0;
  for (const OpId op : nodes) unlinked += !linker.link(op);
  return unlinked;
}

}  // namespace whywait::import
