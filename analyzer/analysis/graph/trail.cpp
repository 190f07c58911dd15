#include "analyzer/analysis/graph/trail.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

constexpr Time kJustAfter = 50'000;
// In dispatch limits. A sync that returns later than this after its last operation has waited for something else.
constexpr Time kLateWakeUp = 3;

class Trail {
 public:
  Trail(const Graph& graph, Interval span, const std::function<bool(const Leg&)>& visit)
      : graph_(graph), ops_(graph.ops), calls_(graph.calls), begin_(span.start), now_(span.end), visit_(visit) {}

  void from_op(OpId op) {
    while (!done()) {
      const Wait& wait = graph_.waits[op];
      const Cause running = ops_.kind[op] == model::OpKind::Collective ? Cause::Collective
                            : ops_.kind[op] == model::OpKind::Compute  ? Cause::StreamOrder
                                                                       : Cause::Copying;
      back_to(ops_.start[op], {.kind = Leg::Kind::Running, .cause = running, .op = op});
      back_to(wait.released, {.kind = Leg::Kind::Waiting, .cause = wait.rest, .op = op});
      back_to(wait.at_head, {.kind = Leg::Kind::Waiting, .cause = wait.held, .op = op, .blocker = wait.holder});
      back_to(wait.ready, {.kind = Leg::Kind::Waiting, .cause = wait.queued, .op = op, .blocker = wait.ahead});
      if (wait.dependency == kNone) return from_issue(op);
      if (wait.not_ready != Cause::StreamOrder && !linked_at(now_)) linked_ = op;
      op = wait.dependency;
    }
  }

  void from_call(CallId call, OpId op) {
    const HostWaits& host = graph_.host;
    while (!done()) {
      const CallId previous = graph_.order.previous_call[call];
      // The first call after a sync is slow to reach an idle GPU only because of that sync.
      const bool after_sync =
          previous != kNone && graph_.stood_still(previous) && calls_.start[call] - calls_.end[previous] <= kJustAfter;
      if (after_sync && issues(call) && calls_.duration(call) <= kJustAfter) {
        back_to(calls_.end[previous], in_call(previous, op));
      } else {
        through_unseen_work(call, op);
        back_to(calls_.start[call], in_call(call, op));
      }
      const auto handoffs = graph_.handoffs.of(call);
      const CallId before = handoffs.empty() ? previous : handoffs.front().after;
      Leg between{.kind = Leg::Kind::OnHost, .cause = Cause::HostWork, .op = op, .call = call};
      if (before == kNone) return back_to(begin_, between);
      if (host.blocks[before] == Blocks::Polling || (after_sync && handoffs.empty())) {
        between = in_call(before, op);
      } else if (calls_.start[call] - calls_.end[before] <= graph_.between_launches && issues(call) && issues(before)) {
        between.cause = host.cause[call];
      }
      const Interval outside{calls_.end[before], calls_.start[call]};
      if (between.kind == Leg::Kind::OnHost && graph_.faults.on_host().within(outside) > outside.length() / 2)
        between.cause = Cause::PageFaults;
      back_to(calls_.end[before], between);
      call = before;
    }
  }

 private:
  void from_issue(OpId op) {
    if (ops_.call[op] != kNone) return from_call(ops_.call[op], op);
    back_to(begin_, {.kind = Leg::Kind::Waiting, .cause = Cause::Unknown, .op = op});
  }

  void through_unseen_work(CallId call, OpId op) {
    const OpId blocker = graph_.host.blocker[call];
    const model::ApiKind kind = graph_.process.api_kind(call);
    if (blocker == kNone || !is_sync(kind)) return;
    const Time since = std::max(calls_.start[call], ops_.end[blocker]);
    if (calls_.end[call] - since <= kLateWakeUp * graph_.dispatch_limit) return;
    back_to(calls_.end[call] - kClockSlack, in_call(call, op));
    back_to(since, {.kind = Leg::Kind::InCall,
                    .cause = graph_.unseen.delay_of_sync(ops_.call[blocker], call),
                    .op = op,
                    .call = call});
  }

  Leg in_call(CallId call, OpId op) const {
    const OpId blocker = graph_.stood_still(call) ? graph_.host.blocker[call] : kNone;
    return {.kind = Leg::Kind::InCall, .cause = graph_.host.cause[call], .op = op, .blocker = blocker, .call = call};
  }

  bool issues(CallId call) const {
    return graph_.host.cause[call] == Cause::LaunchOverhead || graph_.host.cause[call] == Cause::SmallCopies;
  }
  bool linked_at(Time moment) const { return linked_ != kNone && graph_.waits[linked_].issued < moment; }
  bool done() const { return stopped_ || now_ <= begin_; }

  /// Most legs have no length, and are not even built.
  [[gnu::always_inline]] void back_to(Time moment, const Leg& leg) {
    if (moment < now_) visit_back_to(moment, leg.kind, leg.cause, leg.op, leg.blocker, leg.call);
  }

  void visit_back_to(Time moment, Leg::Kind kind, Cause cause, OpId op, OpId blocker, CallId call) {
    Leg leg{kind, {}, cause, op, blocker, call};
    moment = std::max(moment, begin_);
    while (!stopped_ && moment < now_) {
      leg.linked = linked_at(now_) ? linked_ : kNone;
      leg.when = {leg.linked == kNone ? moment : std::max(moment, graph_.waits[linked_].issued), now_};
      now_ = leg.when.start;
      stopped_ = !visit_(leg);
    }
  }

  const Graph& graph_;
  const model::Operations& ops_;
  const model::Calls& calls_;
  const Time begin_;
  Time now_;
  const std::function<bool(const Leg&)>& visit_;
  OpId linked_ = kNone;
  bool stopped_ = false;
};

}  // namespace

void follow_back(const Graph& graph, OpId op, Interval span, const std::function<bool(const Leg&)>& visit) {
  Trail(graph, span, visit).from_op(op);
}

void follow_thread_back(const Graph& graph, CallId call, Interval span, const std::function<bool(const Leg&)>& visit) {
  Trail(graph, span, visit).from_call(call, kNone);
}

}  // namespace whywait::analysis
