#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

enum class EdgeKind : std::uint8_t {
  Stream,
  Event,
  DefaultStream,
  Graph,
  Pool,      // Its stream was handed a block that the other's had freed.
  Inferred,  // The source has no link, but the operation started just as the other ended.
  Assumed,   // A wait with no link may have been for this. It restrains the replay, and is never blamed.
};

template <typename Work, typename Call>
struct BasicEdge {
  Work from = kNone;  // Must end first.
  Call via = kNone;   // The stream wait, allocation or call on the default stream that made the edge.
  EdgeKind kind = EdgeKind::Stream;
};

/// CUDA's stream semantics, followed in issue order: what the next work put on each stream has to wait for. The whole
/// recording and every program go by these same rules. `Subject` names the id types and describes the streams. Of a
/// piece of work it gives the stream, a `rank` that rises along that stream, and whether it `was_over` at a call.
template <typename Subject>
class Frontiers {
 public:
  using Work = typename Subject::Work;
  using Call = typename Subject::Call;
  using Stream = typename Subject::Stream;
  using Edge = BasicEdge<Work, Call>;

  Frontiers(Subject subject, std::size_t streams, std::size_t contexts)
      : subject_(subject), streams_(streams), contexts_(contexts) {}

  /// The legacy default stream's implicit waits, which any action on a stream brings about.
  void act_on(Stream stream, Call call) {
    call_ = call;
    StreamState& state = streams_[stream];
    ContextState& context = contexts_[subject_.stream(stream).context];
    const auto join = [&](Stream other, Call via) {
      for (const Edge& edge : streams_[other].edges) add(stream, {edge.from, via, EdgeKind::DefaultStream});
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
  }

  /// The frontier as `call` finds it when it acts on the stream.
  const std::vector<Edge>& enter(Stream stream, Call call) {
    act_on(stream, call);
    StreamState& state = streams_[stream];
    if (state.edges.size() > std::max<std::size_t>(kWide, state.pruned)) prune(state);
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

  /// `event` is the frontier that the event was recorded on.
  void wait_for(Stream stream, Call call, std::span<const Edge> event, EdgeKind kind = EdgeKind::Event) {
    act_on(stream, call);
    for (const Edge& edge : event) add(stream, {edge.from, call, kind});
  }

  /// Work has been issued that waits for the whole frontier and ends with `last`.
  void advance(Stream stream, std::span<const Work> last) {
    std::vector<Edge>& edges = streams_[stream].edges;
    for (const Edge& edge : edges) {
      if (edge.kind != EdgeKind::Stream) note_follower(edge.from, last.back());
    }
    // Two threads may reach one stream in another order than their calls began in.
    std::erase_if(edges, [&](const Edge& edge) { return edge.kind != EdgeKind::Stream || edge.from < last.back(); });
    streams_[stream].pruned = 0;
    for (const Work work : last) add(stream, {work, kNone, EdgeKind::Stream});
  }

 private:
  // A wider frontier is not searched for each new edge, but pruned whenever it has doubled or is about to be used.
  static constexpr Index kWide = 32;
  static constexpr std::size_t kFollowersKept = 3, kFollowersSearched = 16;

  struct StreamState {
    std::vector<Edge> edges;
    Index pruned = 0;  // How many were left when it was last pruned.
    Call legacy_call_seen = kNone;
    bool changed = false;
    Work followed = kNone;  // Its latest work that another stream's has waited for, and the first to do so.
    std::array<Work, kFollowersKept> followers;
    const Edge* latest = nullptr;  // While a frontier is pruned: its edge from this stream's latest work.
  };
  struct ContextState {
    Stream legacy = kNone;
    Call legacy_call = kNone;     // The latest call on the legacy stream.
    std::vector<Stream> changed;  // Blocking streams used since then.
  };

  /// Of two edges from the same work, an explicit wait is the better explanation.
  static bool explains_better(const Edge& edge, const Edge& known) {
    return (known.kind == EdgeKind::DefaultStream || known.kind == EdgeKind::Pool) && edge.kind == EdgeKind::Event;
  }
  StreamState& home_of(Work work) { return streams_[subject_.stream_of(work)]; }
  bool reaches(Work later, Work work) const { return later != kNone && subject_.rank(later) >= subject_.rank(work); }

  void add(Stream stream, Edge edge) {
    StreamState& state = streams_[stream];
    for (Edge& known : state.edges.size() < kWide ? std::span(state.edges) : std::span<Edge>()) {
      if (known.from != edge.from) continue;
      if (explains_better(edge, known)) known = edge;
      return;
    }
    state.edges.push_back(edge);
    if (state.edges.size() >= 2 * std::size_t{std::max(kWide, state.pruned)}) prune(state);
  }

  void note_follower(Work work, Work follower) {
    StreamState& home = home_of(work);
    if (!reaches(home.followed, work)) {
      home.followed = work;
      home.followers.fill(kNone);
    }
    const auto vacant = std::find(home.followers.begin(), home.followers.end(), kNone);
    if (home.followed == work && vacant != home.followers.end()) *vacant = follower;
  }

  /// Whether the frontier that is being pruned has other work which itself waits for this.
  bool is_implied(Work work) {
    open_.assign(1, work);
    for (std::size_t next = 0; next < std::min(open_.size(), kFollowersSearched); ++next) {
      const StreamState& home = home_of(open_[next]);
      if (!reaches(home.followed, open_[next])) continue;
      for (const Work follower : home.followers) {
        // Only what comes later counts, so that contradictory times cannot make two edges imply each other.
        if (follower == kNone || reaches(work, follower)) continue;
        const Edge* latest = home_of(follower).latest;
        if (latest != nullptr && reaches(latest->from, follower)) return true;
        open_.push_back(follower);
      }
    }
    return false;
  }

  /// Leaves out what the rest implies. Of the work that was over by now, the last to end stands for all.
  void prune(StreamState& state) {
    const std::vector<Edge> all = std::exchange(state.edges, {});
    Work last_over = kNone;
    for (const Edge& edge : all) {
      const Edge*& latest = home_of(edge.from).latest;
      if (latest == nullptr ||
          (latest->from == edge.from ? explains_better(edge, *latest) : reaches(edge.from, latest->from)))
        latest = &edge;
      if (subject_.was_over(edge.from, call_) && (last_over == kNone || !subject_.ended_before(edge.from, last_over)))
        last_over = edge.from;
    }
    for (const Edge& edge : all) {
      const Edge& latest = *home_of(edge.from).latest;
      const bool is_latest = &edge == &latest;
      // A sync of the context finds each stream's own work by these edges.
      const bool stays =
          edge.kind == EdgeKind::Stream
              ? is_latest || latest.kind != EdgeKind::Stream
              : is_latest && (edge.from == last_over || !subject_.was_over(edge.from, call_)) && !is_implied(edge.from);
      if (stays) state.edges.push_back(edge);
    }
    for (const Edge& edge : all) home_of(edge.from).latest = nullptr;
    state.pruned = static_cast<Index>(state.edges.size());
  }

  Subject subject_;
  Table<Stream, StreamState> streams_;
  std::vector<ContextState> contexts_;
  Call call_ = kNone;  // The latest to act on a stream.
  std::vector<Work> open_;
};

inline Index count_contexts(const model::Process& process) {
  Index count = 1;
  for (const model::Stream& stream : process.streams)
    count = std::max({count, stream.context + 1, stream.whole_context() + 1});
  return count;
}

}  // namespace whywait::analysis
