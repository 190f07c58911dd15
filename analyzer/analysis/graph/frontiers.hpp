#pragma once

#include <algorithm>
#include <span>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

enum class EdgeKind : std::uint8_t {
  Stream,
  Event,
  DefaultStream,
  Graph,
  Inferred,  // The source has no link, but the operation started just as the other ended.
  Assumed,   // A wait with no link may have been for this. It restrains the replay, and is never blamed.
};

template <typename Work, typename Call>
struct BasicEdge {
  Work from = kNone;  // Must end first.
  Call via = kNone;   // The stream wait, or the call on the default stream, that made the edge.
  EdgeKind kind = EdgeKind::Stream;
};

/// CUDA's stream semantics, followed in issue order: what the next work put on each stream has to wait for. The whole
/// recording and every program go by these same rules. `Subject` names the id types, and describes its streams.
template <typename Subject>
class Frontiers {
 public:
  using Work = typename Subject::Work;
  using Call = typename Subject::Call;
  using Stream = typename Subject::Stream;
  using Edge = BasicEdge<Work, Call>;

  Frontiers(Subject subject, std::size_t streams, std::size_t contexts)
      : subject_(subject), streams_(streams), contexts_(contexts) {}

  /// The frontier as `call` finds it when it acts on the stream, the legacy default stream's implicit waits included.
  const std::vector<Edge>& enter(Stream stream, Call call) {
    StreamState& state = streams_[stream];
    ContextState& context = contexts_[subject_.stream(stream).context];
    const auto join = [&](Stream other, Call via) {
      for (const Edge& edge : streams_[other].edges) wait_for(stream, {edge.from, via, EdgeKind::DefaultStream});
    };
    if (subject_.stream(stream).kind == model::StreamKind::LegacyDefault) {
      for (const Stream other : context.changed) {
        join(other, call);
        streams_[other].changed = false;
      }
      context.changed.clear();
      context.legacy = stream;
      context.legacy_call = call;
    } else if (subject_.stream(stream).kind == model::StreamKind::Blocking) {
      if (state.legacy_call_seen != context.legacy_call) join(context.legacy, context.legacy_call);
      state.legacy_call_seen = context.legacy_call;
      if (!state.changed) context.changed.push_back(stream);
      state.changed = true;
    }
    return state.edges;
  }

  const std::vector<Edge>& peek(Stream stream) const { return streams_[stream].edges; }

  /// What a sync of the stream waits for.
  void add_covered(Stream stream, std::vector<Edge>& edges) const {
    edges.insert(edges.end(), peek(stream).begin(), peek(stream).end());
    if (subject_.stream(stream).kind != model::StreamKind::LegacyDefault) return;
    for (const Stream other : contexts_[subject_.stream(stream).context].changed) {
      for (const Edge& edge : peek(other)) edges.push_back({edge.from, kNone, EdgeKind::DefaultStream});
    }
  }

  void wait_for(Stream stream, Edge edge) {
    std::vector<Edge>& edges = streams_[stream].edges;
    const bool wide = edges.size() >= kWidest;
    for (Edge& known : edges) {
      if (known.from == edge.from) {
        // An explicit wait is the better explanation.
        if (known.kind == EdgeKind::DefaultStream && edge.kind == EdgeKind::Event) known = edge;
        return;
      }
      if (wide && subject_.stream_of(known.from) == subject_.stream_of(edge.from)) {
        if (edge.from > known.from) known = edge;
        return;
      }
    }
    edges.push_back(edge);
  }

  /// Work has been issued that waits for the whole frontier and ends with `last`.
  void advance(Stream stream, std::span<const Work> last) {
    std::vector<Edge>& edges = streams_[stream].edges;
    // Two threads may reach one stream in another order than their calls began in.
    std::erase_if(edges, [&](const Edge& edge) { return edge.kind != EdgeKind::Stream || edge.from < last.back(); });
    for (const Work work : last) wait_for(stream, {work, kNone, EdgeKind::Stream});
  }

 private:
  // Past this, only the latest operation of each stream is kept, which implies the others.
  static constexpr std::size_t kWidest = 32;

  struct StreamState {
    std::vector<Edge> edges;
    Call legacy_call_seen = kNone;
    bool changed = false;
  };
  struct ContextState {
    Stream legacy = kNone;
    Call legacy_call = kNone;     // The latest call on the legacy stream.
    std::vector<Stream> changed;  // Blocking streams used since then.
  };

  Subject subject_;
  Table<Stream, StreamState> streams_;
  std::vector<ContextState> contexts_;
};

inline Index count_contexts(const model::Process& process) {
  Index count = 1;
  for (const model::Stream& stream : process.streams) count = std::max(count, stream.context + 1);
  return count;
}

}  // namespace whywait::analysis
