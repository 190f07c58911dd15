#include "analyzer/analysis/graph/dependencies.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/analysis/graph/pool_reuse.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr Time kRace = 200'000;             // Calls of two threads that lie this close may take effect in either order.
constexpr std::size_t kRecentStreams = 16;  // Those that a call with no link is taken to be about.
constexpr std::size_t kLongestBacklog = 2048;  // Operations searched for the one that such a call waited for.
constexpr std::size_t kSiblingsSearched = 64;  // Graph nodes searched for the one that a node followed.

struct RecordedStreams {
  using Work = OpId;
  using Call = CallId;
  using Stream = StreamId;

  const model::Process& process;

  const model::Stream& stream(StreamId id) const { return process.streams[id]; }
  StreamId stream_of(OpId op) const { return process.ops.stream[op]; }
  Index rank(OpId op) const { return op.row(); }
  bool was_over(OpId op, CallId call) const { return process.ops.end[op] + kClockSlack < process.calls.start[call]; }
  bool ended_before(OpId op, OpId other) const { return process.ops.end[op] < process.ops.end[other]; }
};

class Linker {
 public:
  Linker(const model::Process& process, const Order& order, Dependencies& out)
      : process_(process),
        ops_(process.ops),
        calls_(process.calls),
        order_(order),
        out_(out),
        frontiers_({process}, process.streams.size(), count_contexts(process)),
        snapshot_(process.calls.size(), kNone),
        last_stream_(process.threads.size(), kNone),
        unlinked_wait_(process.threads.size(), kNone),
        last_issue_(process.streams.size(), CallId(0)),
        waits_unlinked_(process.streams.size(), false),
        op_of_node_(process.graph_nodes.size(), kNone),
        pool_reuse_(find_pool_reuse(process)) {
    for (const auto& [allocation, free] : pool_reuse_) snapshot_[free] = 0;
    for (const CallId record : calls_.record) {
      if (record != kNone) snapshot_[record] = 0;
    }
  }

  void link() {
    for (const CallId call : calls_.ids()) {
      if ((calls_.flags[call] & model::kCaptured) == 0) follow(call);
    }
    for (const OpId op : ops_.ids()) {
      if (ops_.call[op] != kNone) continue;
      add_stream_predecessor(op);
      out_.of_op[op] = flush();
    }
  }

 private:
  void follow(CallId call) {
    const ApiKind kind = process_.api_kind(call);
    const StreamId stream = calls_.stream[call];
    const auto issued = order_.ops_of(call);
    if (!issued.empty() && (ops_.flags[issued.front()] & model::kFromGraph) != 0) {
      launch_graph(call, issued);
    } else if (!issued.empty()) {
      for (const OpId op : issued) issue(call, op);
    } else if (kind == ApiKind::EventRecord && stream != kNone) {
      record(call, stream);
    } else if (acts_without_operation(process_, call)) {
      record(call, stream);
      follow_frees(call, stream);
    } else if (kind == ApiKind::StreamWaitEvent) {
      wait(call, stream);
    } else if (kind != ApiKind::DeviceSync && (is_sync(kind) || is_query(kind))) {
      if ((calls_.flags[call] & model::kNotReady) == 0) sync(call, kind, stream);
    }
  }

  void record(CallId call, StreamId stream) {
    if (snapshot_[call] == kNone) return frontiers_.act_on(stream, call);
    const std::vector<Edge>& frontier = frontiers_.enter(stream, call);
    snapshots_.push_back({static_cast<Index>(recorded_.size()), static_cast<Index>(frontier.size())});
    recorded_.insert(recorded_.end(), frontier.begin(), frontier.end());
    snapshot_[call] = static_cast<Index>(snapshots_.size());
  }

  std::optional<std::span<const Edge>> recorded_by(CallId record) const {
    if (record == kNone || snapshot_[record] == 0) return std::nullopt;
    const Dependencies::Run run = snapshots_[snapshot_[record] - 1];
    return std::span(recorded_.data() + run.first, run.count);
  }

  void follow_frees(CallId call, StreamId stream) {
    for (; next_reuse_ < pool_reuse_.size() && pool_reuse_[next_reuse_].first <= call; ++next_reuse_) {
      const auto [allocation, free] = pool_reuse_[next_reuse_];
      const auto freed = recorded_by(free);
      if (allocation == call && freed) frontiers_.wait_for(stream, call, *freed, EdgeKind::Pool);
    }
  }

  void wait(CallId call, StreamId stream) {
    const auto recorded = recorded_by(calls_.record[call]);
    if (recorded && stream != kNone) return frontiers_.wait_for(stream, call, *recorded);
    ++out_.unlinked_waits;
    if (stream == kNone) {
      unlinked_wait_[calls_.thread[call]] = call;
    } else {
      waits_unlinked_[stream] = true;
    }
  }

  void sync(CallId call, ApiKind kind, StreamId stream) {
    if (const auto recorded = recorded_by(calls_.record[call])) {
      pending_.assign(recorded->begin(), recorded->end());
    } else if (stream != kNone && (kind == ApiKind::StreamSync || kind == ApiKind::StreamQuery)) {
      frontiers_.add_covered(stream, pending_);
      for (Edge& edge : pending_) {
        if (ops_.stream[edge.from] == stream) edge.from = settle_race(call, edge.from);
      }
    } else {
      guess_covered(call, kind);
    }
    const Time returned = calls_.end[call] + kClockSlack;
    std::erase_if(pending_, [&](const Edge& edge) { return ops_.end[edge.from] > returned; });
    for (Edge& edge : pending_) {
      for (OpId next = order_.next_in_stream[edge.from];
           next != kNone && ops_.call[next] == kNone && ops_.end[next] <= returned;
           next = order_.next_in_stream[next]) {
        edge.from = next;
      }
    }
    if (!pending_.empty()) out_.of_call.emplace_back(call, flush());
  }

  /// Calls that threads make at the same moment reach a stream in either order. When the sync returned tells which.
  OpId settle_race(CallId sync, OpId op) const {
    const auto races = [&](OpId other) {
      const CallId call = other == kNone ? kNone : ops_.call[other];
      return call != kNone && calls_.thread[call] != calls_.thread[sync] &&
             calls_.start[call] <= calls_.start[sync] + kRace && calls_.start[sync] <= calls_.end[call] + kRace;
    };
    const auto ended = [&](OpId other) { return ops_.end[other] <= calls_.end[sync] + kClockSlack; };
    for (std::size_t step = 0; step < kSiblingsSearched; ++step) {
      const OpId previous = order_.previous_in_stream[op], next = order_.next_in_stream[op];
      if (!ended(op) && races(op) && previous != kNone) {
        op = previous;
      } else if (next != kNone && ended(next) && (ops_.call[next] < sync || races(next)) && ops_.call[next] != kNone) {
        op = next;
      } else {
        break;
      }
    }
    return op;
  }

  void guess_covered(CallId call, ApiKind kind) {
    for (const StreamId stream : recent_) {
      if (frontiers_.peek(stream).empty()) continue;
      OpId op = frontiers_.peek(stream).back().from;
      const bool own = kind == ApiKind::StreamSync && stream == last_stream_[calls_.thread[call]];
      for (std::size_t step = 0; op != kNone && ops_.end[op] > calls_.end[call] && step < kLongestBacklog; ++step) {
        op = is_sync(kind) ? order_.previous_in_stream[op] : kNone;
      }
      if (op == kNone) continue;
      if (own || calls_.end[call] - ops_.end[op] <= kWakeUp) pending_.push_back({op, kNone, EdgeKind::Inferred});
    }
  }

  void issue(CallId call, OpId op) {
    const StreamId stream = ops_.stream[op];
    add_stream_predecessor(op);
    add_frontier(call, op, stream, frontiers_.enter(stream, call));
    out_.of_op[op] = flush();
    frontiers_.advance(stream, {&op, 1});
    note_issue(call, stream);
  }

  void launch_graph(CallId call, std::span<const OpId> nodes) {
    const StreamId stream = calls_.stream[call] != kNone ? calls_.stream[call] : ops_.stream[nodes.front()];
    const std::vector<Edge>& frontier = frontiers_.enter(stream, call);
    if (const Index node = ops_.graph_node[nodes.front()]; node != kNone && op_of_node_[node] == kNone)
      out_.first_launches.push_back(call);
    std::vector<OpId> sinks(nodes.begin(), nodes.end());
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      add_graph_predecessors(nodes[at], nodes.first(at));
      for (const Edge& edge : pending_) {
        sinks[std::lower_bound(nodes.begin(), nodes.end(), edge.from) - nodes.begin()] = kNone;
      }
      if (pending_.empty()) add_frontier(call, nodes[at], stream, frontier);
      out_.of_op[nodes[at]] = flush();
    }
    std::erase(sinks, kNone);
    frontiers_.advance(stream, sinks);
    note_issue(call, stream);
  }

  void add_graph_predecessors(OpId op, std::span<const OpId> earlier) {
    const Index node = ops_.graph_node[op];
    if (node != kNone && process_.graph_nodes[node].edges_known) {
      const auto add = [&](OpId from) {
        if (from == kNone || from >= op || ops_.call[from] != ops_.call[op]) return;
        pending_.push_back({from, kNone, EdgeKind::Graph});
      };
      for (const Index predecessor : process_.graph_nodes[node].predecessors) add(op_of_node_[predecessor]);
      // The body of a conditional loop runs its nodes again within one launch, and its first ones follow its last.
      const OpId before = std::exchange(op_of_node_[node], op);
      const auto since = [&](const Edge& edge) { return edge.from > before; };
      if (before != kNone && ops_.call[before] == ops_.call[op] &&
          std::none_of(pending_.begin(), pending_.end(), since))
        add_last_ended(op, earlier);
      return;
    }
    if (node != kNone) op_of_node_[node] = op;
    ++out_.graph_ops_without_edges;
    add_last_ended(op, earlier);
  }

  void add_last_ended(OpId op, std::span<const OpId> earlier) {
    OpId latest = kNone;
    for (const OpId other : earlier.last(std::min(earlier.size(), kSiblingsSearched))) {
      if (ops_.end[other] <= ops_.start[op] && (latest == kNone || ops_.end[other] >= ops_.end[latest])) latest = other;
    }
    if (latest != kNone) pending_.push_back({latest, kNone, EdgeKind::Graph});
  }

  void add_stream_predecessor(OpId op) {
    const OpId previous = order_.previous_in_stream[op];
    if (previous != kNone) pending_.push_back({previous, kNone, EdgeKind::Stream});
  }

  void add_frontier(CallId call, OpId op, StreamId stream, const std::vector<Edge>& frontier) {
    const auto ended = [&](OpId from) { return from < op && ops_.end[from] <= ops_.start[op] + kClockSlack; };
    const OpId linked = pending_.empty() ? kNone : pending_.front().from;
    for (const Edge& edge : frontier) {
      if (edge.from != linked && ended(edge.from)) pending_.push_back(edge);
    }
    const CallId unlinked = unlinked_wait_[calls_.thread[call]];
    if (!waits_unlinked_[stream] && (unlinked == kNone || unlinked < last_issue_[stream])) return;
    for (const StreamId other : recent_) {
      if (other == stream || frontiers_.peek(other).empty()) continue;
      const OpId tail = frontiers_.peek(other).back().from;
      if (tail < op && ops_.end[tail] <= ops_.start[op]) pending_.push_back({tail, unlinked, EdgeKind::Assumed});
    }
  }

  void note_issue(CallId call, StreamId stream) {
    last_stream_[calls_.thread[call]] = stream;
    last_issue_[stream] = call;
    waits_unlinked_[stream] = false;
    if (!recent_.empty() && recent_.back() == stream) return;
    if (std::erase(recent_, stream) == 0 && recent_.size() == kRecentStreams) recent_.erase(recent_.begin());
    recent_.push_back(stream);
  }

  Dependencies::Run flush() {
    const Dependencies::Run run{static_cast<Index>(out_.edges.size()), static_cast<Index>(pending_.size())};
    out_.edges.insert(out_.edges.end(), pending_.begin(), pending_.end());
    pending_.clear();
    return run;
  }

  const model::Process& process_;
  const model::Operations& ops_;
  const model::Calls& calls_;
  const Order& order_;
  Dependencies& out_;
  Frontiers<RecordedStreams> frontiers_;
  Table<CallId, Index> snapshot_;  // kNone if nothing refers to it, 0 until recorded, then a row from 1.
  std::vector<Dependencies::Run> snapshots_;
  std::vector<Edge> recorded_, pending_;
  Table<ThreadId, StreamId> last_stream_;
  Table<ThreadId, CallId> unlinked_wait_;
  Table<StreamId, CallId> last_issue_;
  Table<StreamId, bool> waits_unlinked_;
  std::vector<OpId> op_of_node_;
  std::vector<StreamId> recent_;
  std::vector<std::pair<CallId, CallId>> pool_reuse_;
  std::size_t next_reuse_ = 0;
};

}  // namespace

Dependencies::Dependencies(const model::Process& process, const Order& order) : of_op(process.ops.size()) {
  edges.reserve(std::size_t{process.ops.size()} * 2);
  Linker(process, order, *this).link();
}

std::span<const Edge> Dependencies::covered_by(CallId call) const {
  const auto found =
      std::partition_point(of_call.begin(), of_call.end(), [&](const auto& row) { return row.first < call; });
  return found == of_call.end() || found->first != call ? std::span<const Edge>{} : slice(found->second);
}

}  // namespace whywait::analysis
