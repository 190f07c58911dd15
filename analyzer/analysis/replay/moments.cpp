#include "analyzer/analysis/replay/moments.hpp"

#include <algorithm>
#include <numeric>

namespace whywait::analysis {

template <typename Visit>
void Moments::for_each_arc(Visit visit) const {
  for (Index call = 0; call < scene_.calls.size(); ++call) {
    const SceneCall& row = scene_.calls[call];
    if (row.previous != kNone) visit(call_node(row.previous, kReturned), call_node(call, kCalled), row.gap);
    visit(call_node(call, kCalled), call_node(call, kReturned), row.cost);
  }
  for (Index op = 0; op < scene_.ops.size(); ++op) {
    const SceneOp& row = scene_.ops[op];
    if (row.call != kNone) visit(call_node(row.call, kCalled), node(op, kReady), row.issue_offset + row.issue_lag);
  }
  for (const Tie& tie : scene_.ties) {
    if (joins_ops(tie.kind)) {
      visit(node(tie.from, from_start(tie.kind) ? kStart : kEnd), node(tie.to, kReady), tie.lag);
    } else if (blocks_call(tie.kind)) {
      visit(node(tie.from, from_start(tie.kind) ? kStart : kEnd), call_node(tie.to, kReturned), tie.lag);
    } else {
      visit(call_node(tie.from, kReturned), call_node(tie.to, tie.kind == TieKind::Handoff ? kCalled : kReturned),
            tie.lag);
    }
  }
}

Moments::Moments(const Scene& scene)
    : scene_(scene),
      first_call_node_(static_cast<Index>(scene.ops.size()) * kOpMoments),
      time_(first_call_node_ + scene.calls.size() * kCallMoments),
      waiting_for_(time_.size()),
      first_arc_(time_.size() + 2) {
  for_each_arc([&](Index from, Index to, double) {
    ++first_arc_[from + 2];
    ++waiting_for_[to];
  });
  std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
  arcs_.resize(first_arc_.back());
  for_each_arc([&](Index from, Index to, double lag) { arcs_[first_arc_[from + 1]++] = {to, lag}; });

  for (Index op = 0; op < scene.ops.size(); ++op) {
    time_[node(op, kReady)] = scene.ops[op].release;
    if (waiting_for_[node(op, kReady)] == 0) ready_.push_back(op);
  }
  for (Index call = 0; call < scene.calls.size(); ++call) {
    time_[call_node(call, kReturned)] = scene.calls[call].release;
    if (scene.calls[call].previous == kNone) time_[call_node(call, kCalled)] = scene.calls[call].gap;
    if (waiting_for_[call_node(call, kCalled)] == 0) known_.push_back(call_node(call, kCalled));
  }
}

void Moments::fix(Index moment, double time) {
  time_[moment] = time;
  known_.push_back(moment);
}

void Moments::release(Index moment) {
  if (moment < first_call_node_) {
    ready_.push_back(moment / kOpMoments);
  } else {
    known_.push_back(moment);
  }
}

const std::vector<Index>& Moments::take_ready() {
  while (!known_.empty()) {
    const Index from = known_.back();
    known_.pop_back();
    for (Index at = first_arc_[from]; at < first_arc_[from + 1]; ++at) {
      const Arc& arc = arcs_[at];
      if (waiting_for_[arc.to] == 0) continue;
      time_[arc.to] = std::max(time_[arc.to], time_[from] + arc.lag);
      if (--waiting_for_[arc.to] == 0) release(arc.to);
    }
  }
  taken_.clear();
  taken_.swap(ready_);
  return taken_;
}

bool Moments::break_circle() {
  // Ties between operations lead forwards, so every circle in a recording passes through a call.
  for (; unbroken_ < time_.size(); ++unbroken_) {
    const auto moment = static_cast<Index>((first_call_node_ + unbroken_) % time_.size());
    if (waiting_for_[moment] == 0) continue;
    waiting_for_[moment] = 0;
    release(moment);
    return true;
  }
  return false;
}

}  // namespace whywait::analysis
