#pragma once

#include "analyzer/analysis/graph/frontiers.hpp"
#include "analyzer/analysis/graph/order.hpp"

namespace whywait::analysis {

/// How far the GPU's clock may be off the host's, or one channel's timestamps off another's.
inline constexpr Time kClockSlack = 10'000;

/// From an operation's end to the return of a sync on it, at most.
inline constexpr Time kWakeUp = 50'000;

/// Whether a call that issued no operation is an action on its stream all the same, and so a barrier on the legacy one.
inline bool acts_without_operation(const model::Process& process, CallId call) {
  const model::ApiKind kind = process.api_kind(call);
  return (is_hidden_work(kind) || is_pool_call(kind) || kind == model::ApiKind::GraphLaunch) &&
         process.calls.stream[call] != kNone && process.calls.result[call] == 0 &&
         (process.calls.flags[call] & model::kCaptured) == 0;
}

using Edge = BasicEdge<OpId, CallId>;

/// The order that the program asked for. Edges lead to later operations only, so there are no cycles.
struct Dependencies {
  Dependencies(const model::Process& process, const Order& order);

  std::span<const Edge> before(OpId op) const { return slice(of_op[op]); }
  /// What a stream or event sync, or a query that succeeded, needs to have ended.
  std::span<const Edge> covered_by(CallId call) const;

  struct Run {
    Index first = 0, count = 0;
  };
  std::span<const Edge> slice(Run run) const { return {edges.data() + run.first, run.count}; }

  std::vector<Edge> edges;
  Table<OpId, Run> of_op;
  std::vector<std::pair<CallId, Run>> of_call;  // Sorted.
  std::uint64_t unlinked_waits = 0;
  std::uint64_t graph_ops_without_edges = 0;
  std::vector<CallId> first_launches;  // Of each graph, in order.
};

}  // namespace whywait::analysis
