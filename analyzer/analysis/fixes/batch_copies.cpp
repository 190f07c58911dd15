// small_copies: one copy in place of a run of tiny ones.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kFewestCopies = 4;
constexpr double kGatherBytesPerNs = 8;  // Packing on the host, then crossing the link.

using CopyRun = std::vector<Index>;  // Operations of the scene.

/// Runs of tiny copies in one direction and stream, with at most a sync between one and the next.
std::vector<CopyRun> runs_of_copies(const Evidence& evidence, const Scene& scene) {
  const Graph& graph = evidence.graph;
  std::vector<CopyRun> runs;
  std::vector<Index> open(scene.calls.size(), kNone);  // Per call: the run that it may still be continued from.
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const auto call = scene.calls[row].call;
    const auto previous = scene.calls[row].previous;
    const bool ended = previous == kNone || evidence.window.closing[scene.calls[previous].call];
    const Index run = previous == kNone ? kNone : open[previous];
    const auto issued = graph.order.ops_of(call);
    if (issued.empty() && graph.process.api_kind(call) == model::ApiKind::StreamSync) open[row] = run;
    if (issued.size() != 1 || !is_copy(graph.ops.kind[issued[0]]) || graph.ops.bytes[issued[0]] > kSmallCopyBytes)
      continue;
    if (!editable(graph, call) || (graph.ops.flags[issued[0]] & model::kFromGraph) != 0) continue;
    const Index op = scene.find_op(issued[0]);
    const SceneOp* last = run == kNone ? nullptr : &scene.ops[runs[run].back()];
    const bool downloads = scene.ops[op].kind == model::OpKind::D2H;
    const bool continues = last != nullptr && last->kind == scene.ops[op].kind &&
                           last->stream == scene.ops[op].stream && (!ended || downloads);
    if (!continues) runs.emplace_back();
    open[row] = continues ? run : static_cast<Index>(runs.size() - 1);
    runs[open[row]].push_back(op);
  }
  std::erase_if(runs, [](const CopyRun& run) { return run.size() < kFewestCopies; });
  return runs;
}

std::uint64_t run_key(const Graph& graph, const Scene& scene, const CopyRun& run) {
  return site_key(graph.process, graph.ops.call[scene.ops[run.front()].op]);
}

void batch(const Evidence& evidence, Scene& scene, const Keys& keys) {
  const Graph& graph = evidence.graph;
  CallEdits edits(scene);
  std::vector<bool> merged(scene.ops.size(), false);
  for (const CopyRun& run : runs_of_copies(evidence, scene)) {
    if (!keys.contains(run_key(graph, scene, run))) continue;
    SceneOp& kept = scene.ops[run.back()];
    for (const Index row : std::span(run).first(run.size() - 1)) {
      SceneOp& op = scene.ops[row];
      kept.work +=
          static_cast<double>(graph.ops.bytes[op.op]) / kGatherBytesPerNs * scene.assumptions.pick(0.5, 1.5, 0.15);
      op.work = op.issue_lag = op.hold_lag = op.staging = op.anchored = 0;
      op.engine = kNone;
      op.squeezes_in = merged[row] = true;
    }
    const Index first = scene.ops[run.front()].call;
    for (Index row = kept.call; row != first; row = scene.calls[row].previous) {
      SceneCall& call = scene.calls[row];
      if (call.gap <= framework_gap(graph, call.call)) call.gap = 0;
      edits.cap_cost(call.previous, 0);
      edits.unblock(call.previous);
    }
  }
  edits.finish();
  for (Tie& tie : scene.ties) {
    if (joins_ops(tie.kind) && merged[tie.to]) tie.lag = 0;
  }
}

Advice advise_batching(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  std::uint64_t copies = 1;
  for (OpId op = worst.blocker; op != worst.waiter && op != kNone; op = graph.order.next_in_stream[op]) ++copies;
  return {"Batch the tiny copies into one",
          format("{} issues {} in a row, such as a {}. They took {} to issue, and each costs microseconds whatever its "
                 "size.{}",
                 describe_call(graph.process, worst.call), count_text(copies, "copy", "copies"),
                 op_name(graph.process, worst.blocker), duration_text(worst.when.length()), other_sites(graph, parts)),
          snippet(graph, worst.call,
                  {"cudaMemcpyAsync(to, from, total_bytes, kind, stream);  // of one packed buffer\n// or "
                   "cudaMemcpy2DAsync, or cudaMemcpyBatchAsync",
                   "cuMemcpyAsync(to, from, total_bytes, stream);  // of one packed buffer\n// or cuMemcpy2DAsync, or "
                   "cuMemcpyBatchAsync",
                   "torch.stack(pieces).to(device)  # or .tolist() once, on the way back",
                   "cupy.asarray(numpy.stack(pieces))  # or .get() once, on the way back"}),
          "The pieces lie in one buffer, or can be packed into one."};
}

}  // namespace

void propose_batching(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const CopyRun& run : runs_of_copies(evidence, scene)) {
      const OpId first = scene.ops[run.front()].op, last = scene.ops[run.back()].op;
      const Interval issuing{graph.calls.start[graph.ops.call[first]], graph.calls.end[graph.ops.call[last]]};
      parts.add(run_key(graph, scene, run), scene, {issuing, last, first, graph.ops.call[first]}, {});
      for (const Index row : run) parts.add(run_key(graph, scene, run), scene, {}, {graph.ops.call[scene.ops[row].op]});
    }
  }
  fixes.push_back({Cause::SmallCopies, "batch_copies", false, parts.take(),
                   [evidence](Scene& scene, const Keys& keys) { batch(evidence, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_batching(graph, kept); }});
}

}  // namespace whywait::analysis
