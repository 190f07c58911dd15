#include "analyzer/analysis/metrics/wait_totals.hpp"

#include <unordered_map>

#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/metrics/stalls.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/window/period.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kGroupsKept = 12;

class Groups {
 public:
  explicit Groups(const Graph& graph) : graph_(graph) {}

  void add(Cause cause, bool held, const SeenWait& seen, Time length) {
    std::uint64_t key = scramble(static_cast<std::uint64_t>(cause) * 2 + held);
    if (seen.call != kNone) {
      key = scramble(key + place_key(graph_, cause, seen.call));
    } else {
      key = scramble(scramble(key + likeness(seen.blocker)) + (held ? likeness(seen.waiter) : 0));
    }
    Row& row = rows_[key];
    StallGroup& group = row.group;
    if (group.count++ == 0 || seen.when.length() > group.worst.when.length()) group.worst = seen;
    group.cause = cause;
    group.held = held;
    // Operations are held side by side, and that time counts once.
    if (held) row.held.push_back(seen.when);
    if (!held) group.total_ns += length;
  }

  std::vector<StallGroup> worst(const IntervalSet& within) {
    std::vector<StallGroup> groups;
    for (auto& [key, row] : rows_) {
      if (row.group.held) row.group.total_ns = intersect(IntervalSet(std::move(row.held)), within).length();
      groups.push_back(row.group);
    }
    std::sort(groups.begin(), groups.end(), [](const StallGroup& a, const StallGroup& b) {
      return std::tuple(-a.total_ns, !a.held, a.worst.when.start, a.cause) <
             std::tuple(-b.total_ns, !b.held, b.worst.when.start, b.cause);
    });
    // An operation that is held while no kernel runs is both held and a stall: it is listed once.
    std::vector<StallGroup> kept;
    for (StallGroup& group : groups) {
      if (kept.size() == kGroupsKept) break;
      if (group.worst.waiter != kNone) group.waiter = describe_op(graph_.process, group.worst.waiter);
      group.waited_for = describe_blocker(graph_, group.cause, group.worst);
      const auto same = [&](const StallGroup& other) {
        return other.cause == group.cause && other.waited_for == group.waited_for && other.held != group.held;
      };
      if (std::none_of(kept.begin(), kept.end(), same)) kept.push_back(std::move(group));
    }
    return kept;
  }

 private:
  struct Row {
    StallGroup group;
    std::vector<Interval> held;
  };

  std::uint64_t likeness(OpId op) const {
    return op == kNone ? 0 : (std::uint64_t{graph_.ops.name[op]} + 1) << 8 | static_cast<int>(graph_.ops.kind[op]);
  }

  const Graph& graph_;
  std::unordered_map<std::uint64_t, Row> rows_;
};

void total_holds(const Graph& graph, const Window& window, const IntervalSet& steady, DeviceResult& device,
                 Groups& groups) {
  EnumArray<Cause, std::vector<Interval>, kCauses> by_cause;
  Table<StreamId, IntervalSet> by_stream(graph.process.streams.size());
  for (const OpId op : graph.ops.ids()) {
    const Wait& wait = graph.waits[op];
    if (wait.released == wait.ready || graph.process.device_of(op) != device.device) continue;
    const auto hold = [&](Cause cause, Interval when, OpId blocker) {
      if (when.length() <= 0 || !window.all.touches(when)) return;
      by_cause[cause].push_back(when);
      if (steady.touches(when)) groups.add(cause, true, {when, op, blocker}, 0);
    };
    hold(wait.queued, {wait.ready, wait.at_head}, wait.ahead);
    hold(wait.held, {wait.at_head, wait.released}, wait.holder);
    IntervalSet& of_stream = by_stream[graph.ops.stream[op]];
    of_stream.append(
        {of_stream.empty() ? wait.ready : std::max(wait.ready, of_stream.parts().back().start), wait.released});
  }
  for (const Cause cause : kAllCauses) {
    const IntervalSet held(std::move(by_cause[cause]));
    device.window.held_ns[cause] = common_length(held, window.all);
    device.steady.held_ns[cause] = common_length(held, steady);
  }
  for (StreamSummary& stream : device.window.streams)
    stream.held_ns = common_length(by_stream[stream.stream], window.all);
  for (StreamSummary& stream : device.steady.streams) stream.held_ns = common_length(by_stream[stream.stream], steady);
}

std::string describe_issue(const Graph& graph, CallId call) {
  const OpId op = graph.order.op_of(call);
  return op == kNone ? describe_call(graph.process, call) : describe_op(graph.process, op);
}

}  // namespace

std::uint64_t place_key(const Graph& graph, Cause cause, CallId call) {
  const DeedId deed = cause == Cause::HostWork ? graph.profile.main_deed(call) : kNone;
  const bool named = deed != kNone && graph.profile[deed].purpose.frame != nullptr;
  return named ? ~std::uint64_t{graph.profile[deed].line} : site_key(graph.process, call);
}

std::string describe_host_work(const Graph& graph, CallId call) {
  if (call == kNone) return "host work";
  const CallId previous = graph.order.previous_call[call];
  const HostProfile& profile = graph.profile;
  const DeedId deed = profile.main_deed(call);
  if (const Purpose purpose = deed == kNone ? Purpose{} : profile[deed].purpose; purpose.frame != nullptr) {
    const std::string_view words = activity_words(purpose.activity);
    if (words.empty()) return "host code in " + describe_frame(graph.process, *purpose.frame);
    return purpose.frame->line == 0 ? std::string(words)
                                    : format("{} ({})", words, frame_label(graph.process, *purpose.frame));
  }
  if (previous == kNone) return format("host work before {}", describe_issue(graph, call));
  const Time middle = graph.calls.end[previous] + (graph.calls.start[call] - graph.calls.end[previous]) / 2;
  const std::string range = enclosing_range(graph.process, graph.calls.thread[call], {middle, middle});
  return format("host work{} between {} and {}", range.empty() ? "" : format(" in \"{}\"", range),
                describe_issue(graph, previous), describe_issue(graph, call));
}

std::string describe_blocker(const Graph& graph, Cause cause, const SeenWait& seen) {
  const model::Process& process = graph.process;
  const CallId call = seen.call;
  if ((cause == Cause::HostWork || cause == Cause::PageFaults) &&
      (call == kNone || seen.when.end <= graph.calls.start[call])) {
    return describe_host_work(graph, call);
  }
  if (call != kNone && cause < Cause::StreamOrder) return describe_call(process, call);
  if (seen.blocker == kNone) return std::string(cause_meaning(cause));
  const std::string blocker = describe_op(process, seen.blocker);
  return call == kNone || cause != Cause::EventWait ? blocker
                                                    : format("{} through {}", blocker, describe_call(process, call));
}

void total_waits(const Graph& graph, const Window& window, DeviceResult& device, Detail* detail) {
  const IntervalSet steady = window.steady_part();
  const Interval main = steady.hull();
  Groups groups(graph);
  const std::size_t first_stall = detail == nullptr ? 0 : detail->stalls.size();
  charge_stalls(graph, device.device, window.all, [&](Cause cause, const SeenWait& seen) {
    device.window.stalls_ns[cause] += seen.when.length();
    if (cause != Cause::Dispatch && detail != nullptr) detail->stalls.push_back({device.device, cause, seen});
    device.main_stalls_ns[cause] +=
        std::max<Time>(0, std::min(seen.when.end, main.end) - std::max(seen.when.start, main.start));
    const Time length = steady.within(seen.when);
    device.steady.stalls_ns[cause] += length;
    if (length > 0 && cause != Cause::Dispatch) groups.add(cause, false, seen, length);
  });
  if (detail != nullptr) {
    std::sort(detail->stalls.begin() + static_cast<std::ptrdiff_t>(first_stall), detail->stalls.end(),
              [](const Stall& a, const Stall& b) { return a.seen.when.start < b.seen.when.start; });
  }
  total_holds(graph, window, steady, device, groups);
  device.worst_stalls = groups.worst(steady);
}

}  // namespace whywait::analysis
