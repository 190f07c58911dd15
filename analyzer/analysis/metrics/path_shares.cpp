#include "analyzer/analysis/metrics/path_shares.hpp"

#include <cmath>

#include "analyzer/analysis/graph/critical_path.hpp"
#include "analyzer/analysis/graph/tracer_cost.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/window/period.hpp"
#include "analyzer/model/interner.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr double kMostTracing = 0.9;

/// Legs of one kernel, or of one place in the program.
struct LikeLegs {
  Time total = 0, longest = 0;
  Leg example;
};

Bound bound_of_running(const Graph& graph, OpId op) {
  const model::OpKind kind = graph.ops.kind[op];
  if (kind == model::OpKind::Collective) return Bound::Collectives;
  if (!is_transfer(kind)) return Bound::Sms;
  // A tiny copy's time is that of getting it started.
  return graph.ops.bytes[op] > 0 && graph.ops.bytes[op] <= kSmallCopyBytes ? Bound::Launches : Bound::Link;
}

/// Staging a tiny copy is a part of getting it started too.
Bound bound_of_waiting(const Graph& graph, const Leg& leg) {
  const OpId copy = leg.cause == Cause::PageableCopy && leg.call != kNone ? graph.order.op_of(leg.call) : kNone;
  return copy != kNone && is_transfer(graph.ops.kind[copy]) ? bound_of_running(graph, copy) : bound_of(leg.cause);
}

/// What the tracer adds to the time that a launch takes, or that an operation takes to start.
Time tracers_part(const Graph& graph, const Leg& leg) {
  if (leg.kind == Leg::Kind::Running || bound_of(leg.cause) != Bound::Launches) return 0;
  const auto length = static_cast<double>(leg.when.length()), scale = graph.hardware.tracer_scale().expected;
  if (leg.kind == Leg::Kind::Waiting)
    return std::llround(std::min(scale * tracer_cost_of(graph, leg.op), kMostTracing * length));
  if (leg.kind != Leg::Kind::InCall) return 0;
  const double whole = std::max(length, static_cast<double>(graph.calls.duration(leg.call)));
  return std::llround(length * std::min(scale * tracer_cost_of(graph, leg.call) / whole, kMostTracing));
}

/// One kernel for each moment in which any runs. Copies and collectives may be mere background.
class Foreground {
 public:
  explicit Foreground(const Graph& graph) : ops_(graph.ops) {
    for (const OpId op : ops_.ids()) {
      if (bound_of_running(graph, op) == Bound::Sms && (rows_.empty() || ops_.end[op] > ops_.end[rows_.back()]))
        rows_.push_back(op);
    }
  }

  /// Gives the parts of a leg in which the GPU works to that work, and visits the rest as it is.
  template <typename Visit>
  void share_out(Leg leg, const Visit& visit) const {
    auto row =
        std::partition_point(rows_.begin(), rows_.end(), [&](OpId op) { return ops_.end[op] <= leg.when.start; });
    for (const Time end = leg.when.end; leg.when.start < end; ++row) {
      leg.when.end = row == rows_.end() ? end : std::clamp(ops_.start[*row], leg.when.start, end);
      visit(leg);
      if (leg.when.end == end) return;
      leg.when.start = std::min(ops_.end[*row], end);
      visit(Leg{.kind = Leg::Kind::Running, .when = {leg.when.end, leg.when.start}, .op = *row});
    }
  }

 private:
  const model::Operations& ops_;
  std::vector<OpId> rows_;
};

std::uint64_t likeness(const Graph& graph, const Leg& leg) {
  const std::uint64_t cause = scramble(static_cast<std::uint64_t>(leg.cause) * 4 + static_cast<int>(leg.kind));
  if (leg.call != kNone) return cause + place_key(graph, leg.cause, leg.call);
  return leg.op == kNone
             ? cause
             : cause + (std::uint64_t{graph.ops.name[leg.op]} << 8) + static_cast<int>(graph.ops.kind[leg.op]);
}

std::string describe_leg(const Graph& graph, const Leg& leg) {
  if (leg.kind == Leg::Kind::Running) return describe_op(graph.process, leg.op);
  if (leg.kind == Leg::Kind::OnHost) return describe_host_work(graph, leg.call);
  if (leg.kind == Leg::Kind::Waiting)
    return format("{} waiting for {}", describe_op(graph.process, leg.op), cause_meaning(leg.cause));
  const std::string call = describe_call(graph.process, leg.call);
  if (leg.cause == Cause::ModuleLoad) return call + " loading code";
  return leg.cause == graph.host.cause[leg.call] ? call : format("{} waiting for {}", call, cause_meaning(leg.cause));
}

}  // namespace

Bound bound_of(Cause cause) {
  switch (cause) {
    case Cause::PageableCopy:
    case Cause::RedundantCopy:
    case Cause::Interference:
    case Cause::Copying: return Bound::Link;
    case Cause::LaunchOverhead:
    case Cause::SmallCopies:
    case Cause::QueueFull:
    case Cause::DriverLock:
    case Cause::Dispatch: return Bound::Launches;
    case Cause::Tracer: return Bound::Tracer;
    case Cause::HostWork:
    case Cause::HostCallback: return Bound::HostWork;
    case Cause::Collective: return Bound::Collectives;
    case Cause::PageFaults: return Bound::PageFaults;
    case Cause::Unknown: return Bound::Unknown;
    default: return Bound::Waits;
  }
}

void measure_critical_path(const Graph& graph, const IntervalSet& steady, HostTimeTally& host, Result& result) {
  CriticalPath& path = result.path;
  EnumArray<Bound, model::KeyedRows<1, LikeLegs>, kPathParts> groups;
  const auto add = [&](Bound bound, const Leg& leg, Time length) {
    if (length <= 0) return;
    path[bound].ns += length;
    LikeLegs& like = groups[bound][{model::key_part(likeness(graph, leg))}];
    like.total += length;
    if (length > like.longest) like.longest = length, like.example = leg;
  };
  const auto count = [&](const Leg& leg) {
    const bool runs = leg.kind == Leg::Kind::Running;
    const Time faulting = runs && graph.ops.kind[leg.op] == model::OpKind::Compute
                              ? graph.faults.on_device(graph.process.device_of(leg.op)).within(leg.when)
                              : 0;
    add(Bound::PageFaults, leg, faulting);
    if (leg.kind == Leg::Kind::OnHost) host.add(leg);
    const Time tracing = tracers_part(graph, leg);
    add(Bound::Tracer, leg, tracing);
    add(runs ? bound_of_running(graph, leg.op) : bound_of_waiting(graph, leg), leg,
        leg.when.length() - faulting - tracing);
  };
  // Host time behind the GPU's work costs nothing for as long as that work is there.
  const Foreground foreground(graph);
  for (const Interval& part : steady.parts()) {
    follow_critical_path(graph, part, [&](const Leg& leg) {
      const bool on_host = leg.kind == Leg::Kind::OnHost || leg.kind == Leg::Kind::InCall;
      const bool can_hide = bound_of(leg.cause) == Bound::Launches || bound_of(leg.cause) == Bound::HostWork;
      if (leg.kind == Leg::Kind::InCall && (leg.cause == Cause::Unknown || leg.cause == Cause::HostCallback))
        result.unseen_in_syncs_ns += leg.when.length();
      if (!on_host || !can_hide) return count(leg);
      foreground.share_out(leg, [&](const Leg& share) {
        if (share.kind == Leg::Kind::Running) result.hidden_host_ns += share.when.length();
        count(share);
      });
    });
  }
  for (const Bound bound : kPathBounds) {
    const std::vector<LikeLegs>& all = groups[bound].values();
    if (all.empty()) continue;
    const LikeLegs& most = *std::ranges::max_element(
        all, {}, [](const LikeLegs& like) { return std::pair(like.total, like.example.when.start); });
    path[bound] = {path[bound].ns, describe_leg(graph, most.example), most.total, most.example.cause, most.example.op};
  }
}

}  // namespace whywait::analysis
