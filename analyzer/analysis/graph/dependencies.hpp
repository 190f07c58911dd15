#pragma once

#include "analyzer/analysis/graph/order.hpp"

namespace whywait::analysis {

/// How far the GPU's clock may be off the host's, or one channel's timestamps off another's.
inline constexpr Time kClockSlack = 10'000;

enum class EdgeKind : std::uint8_t {
  Stream,
  Event,
  DefaultStream,
  Graph,
  Inferred,  // The source has no link, but the operation started just as the other ended.
  Assumed,   // A wait with no link may have been for this. It restrains the replay, and is never blamed.
};

struct Edge {
  OpId from = kNone;   // Must end first.
  CallId via = kNone;  // The stream wait, or the call on the default stream, that made the edge.
  EdgeKind kind = EdgeKind::Stream;
};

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
};

}  // namespace whywait::analysis
