#pragma once

#include "analyzer/analysis/graph/dependencies.hpp"

namespace whywait::analysis {

/// CUDA's stream semantics, followed in issue order: what the next work put on each stream has to wait for.
class Frontiers {
 public:
  explicit Frontiers(const model::Process& process);

  /// The frontier as `call` finds it when it acts on the stream, the legacy default stream's implicit waits included.
  const std::vector<Edge>& enter(StreamId stream, CallId call);
  const std::vector<Edge>& peek(StreamId stream) const { return streams_[stream].edges; }
  /// What a sync of the stream covers besides its own frontier.
  void add_implicit(StreamId stream, std::vector<Edge>& edges) const;
  void wait_for(StreamId stream, Edge edge);
  /// Work has been issued that waits for the whole frontier and ends with these operations.
  void advance(StreamId stream, std::span<const OpId> last);

 private:
  struct StreamState {
    std::vector<Edge> edges;
    CallId legacy_call_seen = kNone;
    bool changed = false;
  };
  struct ContextState {
    StreamId legacy = kNone;
    CallId legacy_call = kNone;     // The latest call on the legacy stream.
    std::vector<StreamId> changed;  // Blocking streams used since then.
  };

  const model::Process& process_;
  Table<StreamId, StreamState> streams_;
  std::vector<ContextState> contexts_;
};

Index count_contexts(const model::Process& process);

}  // namespace whywait::analysis
