#include "analyzer/analysis/replay/stage_calls.hpp"

#include <algorithm>
#include <map>

namespace whywait::analysis {
namespace {

class CallStager {
 public:
  CallStager(const Graph& graph, Scene& scene) : graph_(graph), calls_(graph.calls), scene_(scene) {}

  void stage() {
    Time last_return = scene_.issue.start, last_end = scene_.issue.start;
    for (Index row = 0; row < scene_.calls.size(); ++row) {
      const CallId call = scene_.calls[row].call;
      set_gap(row);
      set_waits(row);
      last_return = std::max(last_return, returned(call));
      for (const OpId op : graph_.order.ops_of(call)) {
        OpId& tail = tails_.try_emplace(graph_.ops.stream[op], op).first->second;
        if (graph_.ops.end[op] >= graph_.ops.end[tail]) tail = op;
        last_end = std::max(last_end, graph_.ops.end[op]);
      }
    }
    // A window that ends with its last operation says nothing about what the host did meanwhile.
    if (last_end != scene_.issue.end)
      scene_.tail = static_cast<double>(std::max<Time>(0, scene_.issue.end - last_return));
  }

 private:
  Time returned(CallId call) const { return std::max(calls_.start[call], std::min(calls_.end[call], scene_.span.end)); }

  void set_gap(Index row) {
    SceneCall& staged = scene_.calls[row];
    const CallId previous = graph_.order.previous_call[staged.call];
    staged.previous = scene_.find_call(previous);
    const Time start = calls_.start[staged.call];
    staged.gap = static_cast<double>(
        std::max<Time>(0, start - (staged.previous == kNone ? scene_.issue.start : calls_.end[previous])));
    if (staged.previous != kNone && graph_.host.blocks[previous] == Blocks::Polling) staged.gap = 0;

    const auto handoffs = graph_.handoffs.of(staged.call);
    if (handoffs.empty() || scene_.find_call(handoffs.front().after) == kNone) return;
    const auto wake_up = static_cast<float>(start - calls_.end[handoffs.front().after]);
    staged.gap = std::min<double>(staged.gap, wake_up);
    for (const Handoff& handoff : handoffs) {
      const Index from = scene_.find_call(handoff.after);
      if (from != kNone) scene_.ties.push_back({from, row, kNone, wake_up, TieKind::Handoff});
    }
  }

  void set_waits(Index row) {
    SceneCall& staged = scene_.calls[row];
    const auto call = staged.call;
    const auto blocker = graph_.host.blocker[call];
    const Blocks blocks = graph_.host.blocks[call];
    const auto duration = static_cast<double>(returned(call) - calls_.start[call]);
    const auto usual = std::min(duration, static_cast<double>(graph_.host.usual_cost[calls_.api[call]]));
    const auto since = [&](Time moment) { return static_cast<double>(std::max<Time>(0, returned(call) - moment)); };
    staged.cost = blocks == Blocks::Polling ? 0 : duration;
    if (blocks == Blocks::Never || blocks == Blocks::Polling) return;
    if (blocks == Blocks::OnCall) {
      const CallId holder = graph_.host.lock_holder(call);
      const Index from = scene_.find_call(holder);
      if (from == kNone) return;
      staged.cost = usual;
      scene_.ties.push_back({from, row, kNone, static_cast<float>(since(calls_.end[holder])), TieKind::Lock});
      return;
    }

    // A sync only has to wake up once the wait is over, but a free or a load does its work then.
    const bool works_after =
        graph_.host.cause[call] == Cause::Allocation || graph_.host.cause[call] == Cause::ModuleLoad;
    double lag = works_after ? duration : std::min(duration, scene_.lags.wake);
    const bool polled = is_query(graph_.process.api_kind(call));
    if (graph_.stood_still(call) || polled) {
      lag = since(blocks == Blocks::OnOwnStart ? graph_.ops.start[blocker] : graph_.ops.end[blocker]);
      staged.cost = works_after ? std::min(duration, std::max(usual, lag)) : usual;
    }
    const auto wait_for = [&](OpId op) {
      const TieKind kind = blocks == Blocks::OnOwnStart ? TieKind::WaitStart : TieKind::WaitEnd;
      if (const Index from = scene_.find_op(op); from != kNone) {
        scene_.ties.push_back({from, row, kNone, static_cast<float>(lag), kind});
      } else {
        staged.release = std::max(staged.release, static_cast<double>(graph_.ops.end[op] - scene_.issue.start) + lag);
      }
    };
    if (blocker == kNone) return;
    wait_for(blocker);
    if (blocks == Blocks::OnCovered) {
      for (const Edge& edge : graph_.dependencies.covered_by(call)) {
        if (edge.from != blocker) wait_for(edge.from);
      }
    } else if (blocks == Blocks::OnContext) {
      const Index context = graph_.process.streams[graph_.ops.stream[blocker]].context;
      for (const auto& [stream, tail] : tails_) {
        if (tail != blocker && graph_.process.streams[stream].context == context) wait_for(tail);
      }
    }
  }

  const Graph& graph_;
  const model::Calls& calls_;
  Scene& scene_;
  std::map<StreamId, OpId> tails_;  // By stream: the last to end of what has been issued.
};

}  // namespace

void cast_scene(const Graph& graph, Scene& scene) {
  const CallId first = first_call_from(graph.process, scene.issue.start),
               last = first_call_from(graph.process, scene.issue.end);
  Table<ThreadId, bool> working(graph.process.threads.size(), false);
  for (CallId call = first; call < last; ++call) {
    if (!graph.order.ops_of(call).empty() || graph.stood_still(call)) working[graph.calls.thread[call]] = true;
  }
  for (CallId call = first; call < last; ++call) {
    if (!working[graph.calls.thread[call]]) continue;
    for (const OpId op : graph.order.ops_of(call))
      scene.ops.push_back({.op = op, .call = static_cast<Index>(scene.calls.size())});
    scene.calls.push_back({.call = call});
  }
  const auto& starts = graph.ops.start;
  for (auto op = static_cast<OpId>(std::lower_bound(starts.begin(), starts.end(), scene.span.start) - starts.begin());
       op < starts.end_id() && starts[op] < scene.span.end; ++op) {
    if (graph.ops.call[op] == kNone && graph.ops.end[op] <= scene.span.end) scene.ops.push_back({.op = op});
  }
  std::sort(scene.ops.begin(), scene.ops.end(), [](const SceneOp& a, const SceneOp& b) { return a.op < b.op; });
}

void stage_calls(const Graph& graph, Scene& scene) { CallStager(graph, scene).stage(); }

}  // namespace whywait::analysis
