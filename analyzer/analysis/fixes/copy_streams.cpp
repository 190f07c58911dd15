// stream_order: give the uploads and the downloads of a stream that also computes a stream each. Events keep every
// upload ahead of the next kernel, and every download behind the last one; a collective keeps both its neighbours.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

std::set<StreamId> computing_streams(const Scene& scene) {
  std::set<StreamId> streams;
  for (const SceneOp& op : scene.ops) {
    if (is_kernel(op.kind)) streams.insert(op.stream);
  }
  return streams;
}

bool movable(const Graph& graph, const std::set<StreamId>& computing, const SceneOp& op) {
  return (op.kind == OpKind::H2D || op.kind == OpKind::D2H) && computing.contains(op.stream) &&
         graph.ops.bytes[op.op] > kSmallCopyBytes && editable(graph, graph.ops.call[op.op]);
}

bool from_graph(const Graph& graph, OpId op) { return (graph.ops.flags[op] & model::kFromGraph) != 0; }

/// Whether only their stream orders the two. A graph's launch stays behind all that came before it, and ahead of the
/// rest.
bool within_stream(const Graph& graph, const SceneOp& first, const SceneOp& second) {
  return first.stream == second.stream &&
         (first.call == second.call || !(from_graph(graph, first.op) || from_graph(graph, second.op)));
}

/// The last operations of the three streams that one has become.
struct Lanes {
  Index main = kNone, up = kNone, down = kNone;
  Index main_before_uploads = kNone;  // At the start of the current group of uploads.
  Index buffer_free = kNone;          // The same for the group before, whose buffer the current one reuses.
  Index launch = kNone;               // The call that issued the latest operation,
  std::array<Index, 3> before_launch{kNone, kNone, kNone};  // and the three as they were before it.
};

void split_streams(const Graph& graph, Scene& scene, const Keys& keys) {
  const std::set<StreamId> computing = computing_streams(scene);
  std::map<StreamId, Lanes> streams;
  for (SceneOp& op : scene.ops) {
    op.moved = movable(graph, computing, op) && keys.contains(site_key(graph.process, graph.ops.call[op.op]));
    if (op.moved) streams[op.stream];
  }
  std::vector<Tie> ties;
  std::vector<Lanes> lanes_at(scene.ops.size());
  const auto tie = [&](Index from, Index to, double lag) {
    if (from != kNone) ties.push_back({from, to, kNone, static_cast<float>(lag), TieKind::Stream});
  };
  for (Index row = 0; row < scene.ops.size(); ++row) {
    const SceneOp& op = scene.ops[row];
    const auto found = streams.find(op.stream);
    if (found == streams.end()) continue;
    Lanes& lanes = found->second;
    if (std::exchange(lanes.launch, op.call) != op.call) lanes.before_launch = {lanes.main, lanes.up, lanes.down};
    if (op.moved && from_graph(graph, op.op)) {
      for (const Index tail : lanes.before_launch) tie(tail, row, scene.lags.same_stream);
    }
    const bool upload_is_last = lanes.up != kNone && (lanes.main == kNone || lanes.up > lanes.main);
    if (op.moved && op.kind == OpKind::H2D) {
      if (!upload_is_last) lanes.buffer_free = std::exchange(lanes.main_before_uploads, lanes.main);
      tie(lanes.buffer_free, row, scene.lags.cross_stream);
      tie(std::exchange(lanes.up, row), row, scene.lags.same_stream);
    } else {
      if (upload_is_last) tie(lanes.up, row, scene.lags.cross_stream);
      // Within the stream, a tie to the operation just before is kept as it was recorded.
      if (op.moved || scene.find_op(graph.order.previous_in_stream[op.op]) != lanes.main)
        tie(lanes.main, row, op.moved ? scene.lags.cross_stream : scene.lags.same_stream);
      if (op.moved) tie(lanes.down, row, scene.lags.same_stream);
      (op.moved ? lanes.down : lanes.main) = row;
    }
    lanes_at[row] = lanes;
  }

  for (const Tie& old : scene.ties) {
    const bool from_op = joins_ops(old.kind) || blocks_call(old.kind);
    const bool touches_moved = joins_ops(old.kind) && (scene.ops[old.from].moved || scene.ops[old.to].moved);
    const bool within = joins_ops(old.kind) && within_stream(graph, scene.ops[old.from], scene.ops[old.to]);
    if (touches_moved && (within || old.kind == TieKind::Queue || old.kind == TieKind::QueueEnd)) continue;
    ties.push_back(old);
    const bool own_copy = blocks_call(old.kind) && scene.ops[old.from].call == old.to;
    if (!from_op || within || own_copy || from_start(old.kind)) continue;
    // Whoever waited for the stream now waits for all three.
    for (const Index tail : {lanes_at[old.from].main, lanes_at[old.from].up, lanes_at[old.from].down}) {
      if (tail != kNone && tail != old.from) ties.push_back({tail, old.to, old.via, old.lag, old.kind});
    }
  }
  scene.ties = std::move(ties);
}

/// The copy that an instance is about: the one that waited, or the download before it.
OpId copy_in(const Graph& graph, const SeenWait& seen) {
  const OpId before = graph.order.previous_in_stream[seen.waiter];
  const bool waited = graph.ops.call[seen.waiter] == seen.call && is_transfer(graph.ops.kind[seen.waiter]);
  return waited || before == kNone ? seen.waiter : before;
}

Advice advise_copy_streams(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const OpId copy = copy_in(graph, worst);
  std::string diagnosis = format("The {} is on {} with the kernels, and a stream runs one thing at a time",
                                 describe_op(process, copy), stream_label(process, graph.ops.stream[copy]));
  if (worst.blocker != kNone && worst.when.length() > 0 && (copy == worst.waiter || copy == worst.blocker)) {
    diagnosis += format(": {} waited {} behind {}, though they use different hardware", op_name(process, worst.waiter),
                        duration_text(worst.when.length()), describe_op(process, worst.blocker));
  }
  const Snippets forking{
      "cudaEventRecord(forked, compute_stream);  // as the capture begins\ncudaStreamWaitEvent(copy_stream, forked);\n",
      "cuEventRecord(forked, compute_stream);  // as the capture begins\ncuStreamWaitEvent(copy_stream, forked, 0);\n",
      "copy_stream.wait_stream(torch.cuda.current_stream())  # as the capture begins\n",
      "copy_stream.wait_event(compute_stream.record())  # as the capture begins\n"};
  const Snippets copying{
      "cudaMemcpyAsync(buffer[i % 2], ..., copy_stream);  // one per direction\ncudaEventRecord(copied, "
      "copy_stream);\ncudaStreamWaitEvent(compute_stream, copied);",
      "cuMemcpyHtoDAsync(buffer[i % 2], ..., copy_stream);  // one per direction\ncuEventRecord(copied, "
      "copy_stream);\ncuStreamWaitEvent(compute_stream, copied, 0);",
      "with torch.cuda.stream(copy_stream):\n    buffers[i % 2].copy_(host, "
      "non_blocking=True)\ntorch.cuda.current_stream().wait_stream(copy_stream)",
      "buffers[i % 2].set(host, stream=copy_stream)\ncompute_stream.wait_event(copy_stream.record())"};
  return {"Move these copies to a stream of their own", diagnosis + "." + other_sites(graph, parts),
          (from_graph(graph, copy) ? snippet(graph, worst.call, forking) : "") + snippet(graph, worst.call, copying),
          "There is a second buffer, so that a copy and the kernels beside it use different ones, and no upload reads "
          "what a download wrote; events keep each upload ahead of its kernel and each download behind its own."};
}

}  // namespace

void propose_copy_streams(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    const std::set<StreamId> computing = computing_streams(scene);
    CallId counted = kNone;  // A graph has many copies to one call.
    for (const SceneOp& op : scene.ops) {
      if (!movable(graph, computing, op)) continue;
      // An upload waits behind what came before it, and a download holds up what comes after.
      const auto call = graph.ops.call[op.op];
      const auto next = graph.order.next_in_stream[op.op];
      const OpId waiter = op.kind == OpKind::D2H && next != kNone ? next : op.op;
      const Wait& wait = graph.waits[waiter];
      const bool cut = wait.dependency != kNone && (waiter != op.op || op.kind == OpKind::H2D);
      const Time since = !cut ? wait.ready : std::clamp(graph.ops.start[wait.dependency], wait.issued, wait.ready);
      parts.add(site_key(graph.process, call), scene, {{since, wait.ready}, waiter, wait.dependency, call},
                {std::exchange(counted, call) == call ? kNone : call});
    }
  }
  fixes.push_back({Cause::StreamOrder, "copy_streams", true, parts.take(),
                   [&graph](Scene& scene, const Keys& keys) { split_streams(graph, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_copy_streams(graph, kept); }});
}

}  // namespace whywait::analysis
