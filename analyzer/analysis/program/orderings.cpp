#include "analyzer/analysis/program/orderings.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace whywait::analysis {
namespace {

/// What the walk over the steps has learnt of one.
struct StepFacts {
  Index position = 0;    // In the order in which they take effect, which a fix may have changed.
  bool awaited = false;  // It is an event's record that some step refers to.
  bool over = false;     // The program's only thread has waited for its work, so all that comes now follows that.
};

struct ProgramStreams {
  using Work = StepId;
  using Call = StepId;
  using Stream = LocalStreamId;

  const Program& program;
  const Table<StepId, StepFacts>& facts;

  const LocalStream& stream(LocalStreamId id) const { return program.streams[id]; }
  LocalStreamId stream_of(StepId step) const { return program.work_of(step)->stream; }
  Index rank(StepId step) const { return facts[step].position; }
  bool was_over(StepId step, StepId /*call*/) const { return facts[step].over; }
  bool ended_before(StepId step, StepId other) const { return rank(step) < rank(other); }
};

class Deriver {
 public:
  explicit Deriver(const Program& program)
      : program_(program),
        steps_(program.steps),
        observed_(*program.observed),
        facts_(program.steps.size()),
        frontiers_({program, facts_}, program.streams.size(), program.contexts),
        recorded_(program.steps.size()),
        load_seen_(program.streams.size(), kNone) {
    out_.runs.resize(steps_.size());
    out_.all.reserve(2 * program.works.size());
    for (const LocalStreamId stream : program.streams.ids()) {
      if (program.streams[stream].kind == model::StreamKind::LegacyDefault) legacy_streams_.push_back(stream);
    }
    for (const Step& step : steps_) {
      if (step.record != kNone) facts_[step.record].awaited = true;
      one_thread_ &= step.thread == steps_.front().thread;
    }
  }

  Orderings derive() {
    Index position = 0;
    for (StepId id = program_.first; id != kNone; id = steps_[id].later) {
      const Step& step = steps_[id];
      facts_[id].position = position++;
      const auto first = static_cast<Index>(out_.all.size());
      const bool has_edges = add_observed(id);
      if (step.drains) begin_load(id);
      // A launch that waits for the GPU to drain does so before it issues its own work.
      if (step.awaits == Awaits::Context) await(id);
      if (step.work != kNone) {
        step.graph == InGraph::Branching ? launch_node(id, has_edges) : issue(id);
        follow_load(id);
        take_queue(id);
      } else if (step.kind == StepKind::Record && step.stream != kNone) {
        record(id);
      } else if (step.kind == StepKind::Wait && step.stream != kNone) {
        frontiers_.wait_for(step.stream, id, event_of(step));
      } else if (step.marks_stream && step.kind != StepKind::Removed) {
        frontiers_.act_on(step.stream, id);
      }
      if (step.awaits != Awaits::Context) await(id);
      if (step.found_done || step.awaits == Awaits::Stream) notice(id);
      out_.runs[id] = {first, static_cast<Index>(out_.all.size()) - first};
    }
    return std::move(out_);
  }

 private:
  using Edge = Frontiers<ProgramStreams>::Edge;

  void add(Ordering ordering) {
    const auto& contradicted = observed_.contradicted;
    if (std::binary_search(contradicted.begin(), contradicted.end(), std::pair(ordering.from, ordering.to))) return;
    out_.all.push_back(ordering);
    if (ordering.rule == Rule::Sync && one_thread_ && !steps_[ordering.to].unpromised)
      facts_[ordering.from].over = true;
  }

  void record(StepId id) {
    if (!facts_[id].awaited) return frontiers_.act_on(steps_[id].stream, id);
    const std::vector<Edge>& frontier = frontiers_.enter(steps_[id].stream, id);
    recorded_[id] = {static_cast<Index>(snapshots_.size()), static_cast<Index>(frontier.size())};
    snapshots_.insert(snapshots_.end(), frontier.begin(), frontier.end());
  }

  void follow(std::span<const Edge> frontier, StepId id) {
    for (const Edge& edge : frontier) {
      const Rule rule = edge.kind == EdgeKind::Stream  ? Rule::Stream
                        : edge.kind == EdgeKind::Event ? Rule::Event
                                                       : Rule::DefaultStream;
      add({edge.from, id, edge.via, rule});
    }
  }

  void issue(StepId id) {
    follow(frontiers_.enter(steps_[id].stream, id), id);
    frontiers_.advance(steps_[id].stream, {&id, 1});
  }

  /// A graph's launch stays behind all that came before it in its stream, and ahead of the rest.
  void launch_node(StepId id, bool has_edges) {
    const Step& node = steps_[id];
    const auto same_launch = [&](StepId other) {
      return steps_[other].work != kNone && steps_[other].call == node.call;
    };
    if (!same_launch(node.previous)) frontiers_.enter(node.stream, id);
    if (!has_edges) follow(frontiers_.peek(node.stream), id);
    if (program_.work_of(id)->ends_graph) sinks_.push_back(id);
    if (same_launch(node.next) || sinks_.empty()) return;
    frontiers_.advance(node.stream, sinks_);
    sinks_.clear();
  }

  void begin_load(StepId id) {
    load_ = id;
    before_load_.clear();
    add_context(steps_[id], before_load_);
  }

  void follow_load(StepId id) {
    const Step& step = steps_[id];
    if (load_ == kNone || std::exchange(load_seen_[step.stream], load_) == load_ ||
        program_.streams[step.stream].whole_context != program_.streams[steps_[load_].stream].whole_context)
      return;
    for (const Edge& edge : before_load_) add({edge.from, id, load_, Rule::Loading});
  }

  void take_queue(StepId id) {
    const GpuWork& work = *program_.work_of(id);
    if (work.queue == kNone) return;
    const StepId ahead = std::exchange(last_in_queue_[work.queue], id);
    // A graph's kernels go through one channel without keeping its order.
    if (ahead != kNone && program_.steps[id].graph == InGraph::Branching && is_kernel(work.kind) &&
        program_.steps[ahead].call == program_.steps[id].call)
      return;
    // Two threads reach a queue in an order that changes from run to run, so only what was seen to block counts.
    if (ahead != kNone && program_.work_of(ahead)->stream != work.stream && steps_[id].thread != kNone &&
        steps_[ahead].thread == steps_[id].thread)
      add({ahead, id, kNone, Rule::Queue});
  }

  std::span<const Edge> event_of(const Step& step) const {
    if (step.record == kNone) return {};
    return {snapshots_.data() + recorded_[step.record].first, recorded_[step.record].count};
  }

  void add_context(const Step& step, std::vector<Edge>& edges) const {
    const auto scope = step.green_only ? &LocalStream::context : &LocalStream::whole_context;
    for (const LocalStreamId stream : program_.streams.ids()) {
      if (program_.streams[stream].*scope != program_.streams[step.stream].*scope) continue;
      for (const Edge& edge : frontiers_.peek(stream)) {
        if (edge.kind == EdgeKind::Stream) edges.push_back(edge);
      }
    }
  }

  void await(StepId id) {
    const Step& step = steps_[id];
    covered_.clear();
    switch (step.awaits) {
      case Awaits::Nothing:
      case Awaits::Observed: return;
      case Awaits::OwnStart: return out_.all.push_back({id, id, kNone, Rule::Staging});
      case Awaits::OwnWork: covered_.push_back({id}); break;
      case Awaits::Stream: frontiers_.add_covered(step.stream, covered_); break;
      case Awaits::Event: covered_.assign(event_of(step).begin(), event_of(step).end()); break;
      case Awaits::Context: add_context(step, covered_); break;
    }
    // A stream that only joins others would have each of its syncs wait for them all again.
    std::erase_if(covered_, [&](const Edge& edge) { return edge.kind == EdgeKind::Event && facts_[edge.from].over; });
    for (const Edge& edge : covered_) add({edge.from, id, kNone, step.incidental ? Rule::Stall : Rule::Sync});
  }

  void notice(StepId id) {
    const Step& step = steps_[id];
    covered_.assign(event_of(step).begin(), event_of(step).end());
    if (step.record == kNone && step.stream != kNone) {
      if (step.found_done) frontiers_.add_covered(step.stream, covered_);
      const LocalStream& own = program_.streams[step.stream];
      for (const LocalStreamId other : legacy_streams_) {
        if (own.kind == model::StreamKind::Blocking && program_.streams[other].context == own.context)
          covered_.insert(covered_.end(), frontiers_.peek(other).begin(), frontiers_.peek(other).end());
      }
    }
    for (const Edge& edge : covered_) add({edge.from, id, kNone, Rule::Noticed});
  }

  bool meets_barriers(const Step& step) const {
    return program_.streams[step.stream].kind != model::StreamKind::NonBlocking;
  }

  bool still_holds(const Ordering& seen) const {
    const Step &from = steps_[seen.from], &to = steps_[seen.to];
    if ((from_work(seen.rule) && from.work == kNone) || (to_work(seen.rule) && to.work == kNone)) return false;
    const GpuWork *first = program_.work_of(seen.from), *second = program_.work_of(seen.to);
    switch (seen.rule) {
      case Rule::Sync:
      case Rule::Stall: return to.awaits != Awaits::Nothing;
      // A launch stalls behind a blocking copy only while that is on the default stream. The host work after it may
      // rely on the copy, and so keeps its place.
      case Rule::Lock:
        return from.graph != InGraph::Captured &&
               (to.kind == StepKind::HostWork || (to.awaits != Awaits::Nothing && !from.moved));
      case Rule::Queue:
      case Rule::QueueEnd:
        return !from.moved && !to.moved && first->queue == second->queue && to.graph != InGraph::Captured;
      case Rule::Turn:
        return second->pageable() ||
               program_.streams[first->stream].whole_context != program_.streams[second->stream].whole_context;
      case Rule::Seen:
        return seen.via == kNone ||
               (program_.on_legacy_stream(seen.via) && steps_[seen.via].kind != StepKind::Removed &&
                meets_barriers(from) && meets_barriers(to));
      default: return true;
    }
  }

  /// Returns whether a graph edge was among them.
  bool add_observed(StepId id) {
    const auto& seen = observed_.orderings;
    // Steps mostly come in the order of their ids.
    if ((cursor_ > 0 && seen[cursor_ - 1].to >= id) || (cursor_ < seen.size() && seen[cursor_].to < id))
      cursor_ = std::partition_point(seen.begin(), seen.end(), [&](const Ordering& row) { return row.to < id; }) -
                seen.begin();
    bool has_edges = false;
    for (; cursor_ < seen.size() && seen[cursor_].to == id; ++cursor_) {
      if (!still_holds(seen[cursor_])) continue;
      has_edges |= seen[cursor_].rule == Rule::GraphEdge;
      out_.all.push_back(seen[cursor_]);
    }
    return has_edges;
  }

  const Program& program_;
  const Table<StepId, Step>& steps_;
  const Observations& observed_;
  Table<StepId, StepFacts> facts_;
  bool one_thread_ = true;
  Frontiers<ProgramStreams> frontiers_;
  Table<StepId, Orderings::Run> recorded_;
  std::vector<Edge> snapshots_, covered_, before_load_;
  std::vector<StepId> sinks_;
  std::vector<LocalStreamId> legacy_streams_;
  std::unordered_map<Index, StepId> last_in_queue_;
  StepId load_ = kNone;
  Table<LocalStreamId, StepId> load_seen_;
  std::size_t cursor_ = 0;
  Orderings out_;
};

}  // namespace

Orderings derive_orderings(const Program& program) { return Deriver(program).derive(); }

}  // namespace whywait::analysis
