#include "analyzer/analysis/replay/staging.hpp"

#include <map>
#include <utility>

#include "analyzer/analysis/replay/calibrate.hpp"
#include "analyzer/analysis/replay/stage_calls.hpp"
#include "analyzer/analysis/replay/untrace.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

constexpr std::uint64_t kLinkLoadingBytes = 256 << 10;
constexpr Index kLagSamples = 8192;

TieKind tie_kind(EdgeKind kind) {
  constexpr EnumArray<EdgeKind, TieKind, 6> kKinds{
      {TieKind::Stream, TieKind::Event, TieKind::DefaultStream, TieKind::Graph, TieKind::Inferred, TieKind::Inferred}};
  return kKinds[kind];
}

std::array<double, 2> two_way_speed(const model::Device& device, const Assumptions& assumptions) {
  const auto& measured = device.measured;
  if (!measured || measured->pinned_h2d <= 0 || measured->pinned_d2h <= 0) {
    const double speed = assumptions.pick(0.82, 0.65, 0.97);
    return {speed, speed};
  }
  const double doubt = assumptions.pick(1, 0.88, 1.1);
  return {std::clamp(doubt * measured->two_way_h2d / measured->pinned_h2d, 0.3, 1.0),
          std::clamp(doubt * measured->two_way_d2h / measured->pinned_d2h, 0.3, 1.0)};
}

class OpStager {
 public:
  OpStager(const Graph& graph, Scene& scene)
      : graph_(graph), ops_(graph.ops), scene_(scene), busy_until_(scene.span.start) {}

  void stage() {
    for (Index row = 0; row < scene_.ops.size(); ++row) {
      describe(scene_.ops[row]);
      constrain(row);
      busy_until_ = std::max(busy_until_, ops_.end[scene_.ops[row].op]);
    }
    scene_.anchored_ns = IntervalSet(std::move(anchored_)).within(scene_.span);
  }

 private:
  void describe(SceneOp& staged) const {
    const OpId op = staged.op;
    const model::Stream& stream = graph_.process.streams[ops_.stream[op]];
    staged.stream = ops_.stream[op];
    staged.device = stream.device;
    staged.context = stream.context;
    staged.priority = stream.priority.value_or(0);
    staged.kind = ops_.kind[op];
    staged.pageable = ops_.memory[op] == model::MemoryKind::Pageable;
    staged.work = static_cast<double>(ops_.duration(op));
    if (is_transfer(staged.kind)) {
      staged.engine = engine_of(graph_.process, op);
      staged.loads_link = !staged.pageable && staged.kind != model::OpKind::Peer && ops_.bytes[op] >= kLinkLoadingBytes;
    } else {
      staged.shape = graph_.geometry.of(op);
      staged.last_wave = 1 / staged.shape.waves;
    }
  }

  /// The constraint that was seen to bind gets the recorded lag. The others get the usual one, if that is no later.
  void constrain(Index row) {
    SceneOp& staged = scene_.ops[row];
    const OpId op = staged.op;
    const Wait& wait = graph_.waits[op];
    const Lags& lags = scene_.lags;
    const bool held = wait.released > wait.at_head;
    const auto rest = static_cast<double>(ops_.start[op] - wait.released);
    const double excess = wait.rest == Cause::Dispatch ? 0 : std::max(0.0, rest - lags.cross_stream);
    if (wait.rest == Cause::PageableCopy) staged.staging = excess;
    if (wait.rest != Cause::PageableCopy && !held) staged.anchored = excess;
    staged.hold_lag = held ? rest - staged.staging : std::min(lags.same_stream, rest);
    if (held && wait.held == Cause::ContextSwitch) {
      staged.staging =
          static_cast<double>(std::max<Time>(0, ops_.start[op] - std::max(wait.at_head, ops_.end[wait.holder])));
    }
    if (wait.rest == Cause::Unknown) anchored_.push_back({wait.released, ops_.start[op]});
    if (staged.call == kNone && wait.dependency == kNone) anchored_.push_back({busy_until_, ops_.start[op]});

    const auto lag_after = [&](Time moment, double usual) {
      const double slack =
          std::max(0.0, static_cast<double>(ops_.start[op] - moment) - staged.anchored - staged.staging);
      return moment == wait.released && !held ? slack : std::min(usual, slack);
    };
    const auto tie = [&](OpId from, Time moment, double usual, TieKind kind, CallId via) {
      const double lag = lag_after(moment, usual);
      if (const Index known = scene_.find_op(from); known != kNone) {
        scene_.ties.push_back({known, row, via, static_cast<float>(lag), kind});
      } else {
        staged.release = std::max(staged.release, static_cast<double>(moment - scene_.issue.start) + lag);
      }
    };
    const auto after_end = [&](OpId from, TieKind kind, CallId via) {
      const Time end = std::min(ops_.end[from], ops_.start[op]);
      tie(from, end, ops_.stream[from] == staged.stream ? lags.same_stream : lags.cross_stream, kind, via);
      // What overlaps a predecessor (programmatic dependent launch) is replayed as beginning when that one ends.
      staged.work = std::clamp(static_cast<double>(ops_.end[op] - ops_.end[from]), 0.0, staged.work);
    };

    if (staged.call != kNone) {
      staged.issue_offset = static_cast<double>(std::max<Time>(0, wait.issued - graph_.calls.start[ops_.call[op]]));
      staged.issue_lag = lag_after(wait.issued, lags.issue);
    } else if (wait.dependency == kNone) {
      staged.release = static_cast<double>(ops_.start[op] - scene_.issue.start);
    }
    for (const Edge& edge : graph_.dependencies.before(op)) {
      if (edge.kind != EdgeKind::Assumed || edge.from != wait.dependency)
        after_end(edge.from, tie_kind(edge.kind), edge.via);
    }
    if (wait.dependency != kNone && graph_.binding_edge(op).kind == EdgeKind::Inferred)
      after_end(wait.dependency, TieKind::Inferred, kNone);
    if (const OpId ahead = take_queue(op); ahead != kNone) {
      tie(ahead, ops_.start[ahead], 0, TieKind::Queue, kNone);
      if (wait.ahead != kNone && !held && scene_.find_op(ahead) != kNone) {
        scene_.ties.back().lag = static_cast<float>(
            std::max(0.0, static_cast<double>(ops_.start[op] - ops_.start[ahead]) - staged.anchored - staged.staging));
      }
    }
    if (held && wait.held == Cause::SharedChannel) after_end(wait.holder, TieKind::QueueEnd, kNone);
    if (held && wait.held == Cause::SharedChannel && scene_.find_op(wait.holder) != kNone)
      scene_.ties.back().lag = static_cast<float>(rest);
    if (held && (staged.pageable || wait.held == Cause::ContextSwitch))
      tie(wait.holder, ops_.start[wait.holder], 0, TieKind::Turn, kNone);
    const OpId outside = held ? wait.holder : wait.ahead;
    if (outside != kNone && scene_.find_op(outside) == kNone) {
      staged.release = static_cast<double>(ops_.start[op] - scene_.issue.start) - staged.anchored - staged.staging;
    }
  }

  /// The operation of another stream that is just ahead in its hardware queue, if any.
  OpId take_queue(OpId op) {
    const bool known = ops_.channel[op] != kNone;
    if (!known && !is_transfer(ops_.kind[op])) return kNone;
    const std::pair queue(known, known ? ops_.channel[op] : engine_of(graph_.process, op));
    const OpId ahead = std::exchange(last_in_queue_.try_emplace(queue, kNone).first->second, op);
    if (ahead == kNone || ops_.stream[ahead] == ops_.stream[op] || ops_.call[op] == kNone || ops_.call[ahead] == kNone)
      return kNone;
    // Two threads reach a queue in an order that changes from run to run, so only what was seen to block counts.
    const bool in_order = graph_.calls.thread[ops_.call[ahead]] == graph_.calls.thread[ops_.call[op]] &&
                          ops_.call[ahead] <= ops_.call[op];
    const bool one_engine = graph_.process.devices[graph_.process.device_of(op)].copy_engines == 1;
    return graph_.waits[op].ahead != kNone || (in_order && (known || one_engine)) ? ahead : kNone;
  }

  const Graph& graph_;
  const model::Operations& ops_;
  Scene& scene_;
  std::map<std::pair<bool, Index>, OpId> last_in_queue_;
  std::vector<Interval> anchored_;
  Time busy_until_;
};

}  // namespace

Lags usual_lags(const Graph& graph) {
  std::vector<double> issue, same_stream, cross_stream, wake, cost;
  for (OpId op{0}; op < graph.ops.end_id(); op = op + (graph.ops.size() / kLagSamples + 1)) {
    const Wait& wait = graph.waits[op];
    const CallId call = graph.ops.call[op];
    if (call != kNone && graph.host.blocks[call] == Blocks::Never)
      cost.push_back(static_cast<double>(graph.host.usual_cost[graph.calls.api[call]]));
    if (wait.released != wait.ready || wait.rest != Cause::Dispatch) continue;
    auto& lags = wait.dependency == kNone                                    ? issue
                 : graph.ops.stream[wait.dependency] == graph.ops.stream[op] ? same_stream
                                                                             : cross_stream;
    lags.push_back(static_cast<double>(graph.ops.start[op] - wait.ready));
  }
  for (CallId call{0}; call < graph.calls.end_id() && wake.size() < kLagSamples; ++call) {
    if (!is_sync(graph.process.api_kind(call)) || !graph.stood_still(call)) continue;
    wake.push_back(
        static_cast<double>(std::max<Time>(0, graph.calls.end[call] - graph.ops.end[graph.host.blocker[call]])));
  }
  // Where a trace has no example, these are what an H100 takes.
  return {.issue = median(std::move(issue), 3000.0),
          .same_stream = quantile(std::move(same_stream), 0.25, 1500.0),
          .cross_stream = median(std::move(cross_stream), 5000.0),
          .wake = std::min(median(std::move(wake), 5000.0), 20'000.0),
          .call = median(std::move(cost), 4000.0)};
}

Scene stage(const Graph& graph, const Episode& episode, const Lags& lags, Assumptions assumptions) {
  Scene scene{.issue = episode.stretch.issue,
              .span = episode.stretch.span,
              .weight = episode.weight,
              .assumptions = assumptions,
              .lags = lags,
              .saturating_warps = assumptions.pick(16, 6, 48)};
  for (const model::Device& device : graph.process.devices)
    scene.two_way_speed.push_back(two_way_speed(device, assumptions));
  cast_scene(graph, scene);
  OpStager(graph, scene).stage();
  stage_calls(graph, scene);
  calibrate(graph, scene);
  if (assumptions.untraced) take_out_tracer(graph, scene);
  return scene;
}

}  // namespace whywait::analysis
