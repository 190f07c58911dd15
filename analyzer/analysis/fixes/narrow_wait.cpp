// event_wait: narrow or drop a wait. A trace cannot show which waits carry data, so only one that leaves its two
// streams with nothing to do side by side is doubted: nobody makes a second stream for that.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/fixes/needed_waits.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

#include "analyzer/analysis/window/period.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;
using StreamPair = std::pair<StreamId, StreamId>;  // Waited for, and waiting.
using Doubted = std::map<StreamPair, OpId>;        // With what the first such wait in the trace was for.

constexpr double kHardlyAnyOverlap = 0.2;

Doubted pairs_without_overlap(const Evidence& evidence) {
  const auto& ops = evidence.graph.ops;
  std::map<StreamId, std::vector<Interval>> intervals;
  std::set<StreamPair> pairs;
  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& op : scene.ops) intervals[op.stream].push_back({ops.start[op.op], ops.end[op.op]});
    for (const Tie& tie : scene.ties) {
      if (tie.kind == TieKind::Event) pairs.emplace(scene.ops[tie.from].stream, scene.ops[tie.to].stream);
    }
  }
  std::map<StreamId, IntervalSet> busy;
  for (auto& [stream, parts] : intervals) busy[stream] = IntervalSet(std::move(parts));
  std::erase_if(pairs, [&](const StreamPair& pair) {
    const IntervalSet &first = busy[pair.first], &second = busy[pair.second];
    return pair.first == pair.second ||
           intersect(first, second).length() >= kHardlyAnyOverlap * std::min(first.length(), second.length());
  });
  Doubted doubted;
  for (OpId op{0}; op < ops.end_id() && doubted.size() < pairs.size(); ++op) {
    for (const Edge& edge : evidence.graph.dependencies.before(op)) {
      const StreamPair pair(ops.stream[edge.from], ops.stream[op]);
      if (edge.kind == EdgeKind::Event && pairs.contains(pair)) doubted.try_emplace(pair, edge.from);
    }
  }
  return doubted;
}

/// A prefetcher starts with one round of uploads more than it waits for, so its first wait covers two alike.
bool runs_a_round_ahead(const Graph& graph, OpId first_target, Index round) {
  const auto back = [&](OpId op, Index steps) {
    for (; steps > 0 && op != kNone; --steps) op = graph.order.previous_in_stream[op];
    return op;
  };
  const OpId round_before = back(first_target, round);
  return back(round_before, round - 1) != kNone && graph.ops.bytes[round_before] == graph.ops.bytes[first_target];
}

struct Narrowing {
  Index tie = kNone;
  Index target = kNone;  // The earlier operation that is enough to wait for; kNone if there is none in the scene.
  std::uint64_t key = 0;
};

std::vector<Narrowing> narrowings(const Graph& graph, const Doubted& doubted, const Scene& scene) {
  std::vector<Narrowing> found;
  std::map<StreamPair, Index> last_target;
  for (Index row = 0; row < scene.ties.size(); ++row) {
    const Tie& tie = scene.ties[row];
    if (tie.kind != TieKind::Event) continue;
    const SceneOp &from = scene.ops[tie.from], &to = scene.ops[tie.to];
    if (!doubted.contains({from.stream, to.stream}) || !editable(graph, tie.via)) continue;
    Index target = std::exchange(last_target.try_emplace({from.stream, to.stream}, kNone).first->second, tie.from);
    // A download or a collective is there to carry what was computed, and a collective's result is there to be used.
    if (to.kind == OpKind::D2H || to.kind == OpKind::Peer || to.kind == OpKind::Collective ||
        ends_a_collective(graph, from.op) || from.kind == OpKind::Peer)
      continue;
    if (from.kind == OpKind::H2D && uses_sms(to.kind)) {
      // If the uploads also wait for the kernels, that wait is the one in doubt, and this one delivers their input.
      if (doubted.contains({to.stream, from.stream})) continue;
      Index first = tie.from, count = 1;
      for (Index before; (before = scene.find_op(graph.order.previous_in_stream[scene.ops[first].op])) != kNone &&
                         before != target && scene.ops[before].kind == OpKind::H2D;
           ++count) {
        first = before;
      }
      if (count > 1 && !runs_a_round_ahead(graph, doubted.at({from.stream, to.stream}), count)) target = first;
    }
    const std::uint64_t kinds = static_cast<std::uint64_t>(is_transfer(from.kind)) * 2 + is_transfer(to.kind);
    found.push_back({row, target, scramble(site_key(graph.process, tie.via)) + kinds});
  }
  return found;
}

void narrow(const Graph& graph, const Doubted& doubted, Scene& scene, const Keys& keys) {
  for (const Narrowing& narrowing : narrowings(graph, doubted, scene)) {
    if (keys.contains(narrowing.key)) scene.ties[narrowing.tie].from = narrowing.target;
  }
  std::erase_if(scene.ties, [](const Tie& tie) { return tie.from == kNone; });
}

Advice advise_narrowing(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const std::string waiter = describe_op(process, worst.waiter), blocker = describe_op(process, worst.blocker);
  std::string diagnosis =
      format("{} makes {} wait for all that {} was given before the event, so {} ", describe_call(process, worst.call),
             stream_label(process, graph.ops.stream[worst.waiter]),
             stream_label(process, graph.ops.stream[worst.blocker]), waiter);
  diagnosis += worst.when.length() > 0 ? format("waited {} for {}", duration_text(worst.when.length()), blocker)
                                       : "comes after " + blocker;
  const OpKind first = graph.ops.kind[worst.blocker], second = graph.ops.kind[worst.waiter];
  const std::string assumes =
      second == OpKind::H2D  ? format("The upload goes to a second buffer, which {} does not use.", blocker)
      : first == OpKind::D2H ? format("{} writes to a second buffer, not the one being downloaded.", waiter)
      : first == OpKind::H2D ? format(
                                   "{} reads what was uploaded earlier, not this {}; if it needs that, upload one "
                                   "round ahead into a second buffer.",
                                   waiter, blocker)
                             : format("{} does not use what {} computes.", waiter, blocker);
  return {
      "Narrow or drop this wait", diagnosis + ". The two streams hardly ever run together." + other_sites(graph, parts),
      snippet(graph, worst.call,
              {"cudaEventRecord(needed, other);  // just after the last work that is really "
               "needed\ncudaStreamWaitEvent(stream, needed);",
               "cuEventRecord(needed, other);  // just after the last work that is really "
               "needed\ncuStreamWaitEvent(stream, needed, 0);",
               "needed = other.record_event()  # just after the last work that is really "
               "needed\nstream.wait_event(needed)  # in place of wait_stream",
               "needed = other.record()  # just after the last work that is really needed\nstream.wait_event(needed)"}),
      assumes};
}

}  // namespace

void propose_narrower_waits(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  const Doubted doubted = pairs_without_overlap(evidence);
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const Narrowing& narrowing : narrowings(graph, doubted, scene)) {
      const Tie& tie = scene.ties[narrowing.tie];
      const OpId from = scene.ops[tie.from].op, to = scene.ops[tie.to].op;
      const Wait& wait = graph.waits[to];
      const OpId previous = graph.order.previous_in_stream[to];
      const Time free = std::clamp(previous == kNone ? wait.issued : graph.ops.end[previous], wait.issued, wait.ready);
      parts.add(narrowing.key, scene, {{wait.dependency == from ? free : wait.ready, wait.ready}, to, from, tie.via},
                {tie.via, graph.calls.record[tie.via]});
    }
  }
  fixes.push_back({Cause::EventWait, "narrow_wait", true, parts.take(),
                   [&graph, doubted](Scene& scene, const Keys& keys) { narrow(graph, doubted, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_narrowing(graph, kept); }});
}

}  // namespace whywait::analysis
