// context_switch: kernels of different contexts take turns on a GPU, those of one context run side by side.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void share_context(const Graph& graph, Scene& scene) {
  scene.one_context = true;
  std::erase_if(scene.ties,
                [&](const Tie& tie) { return tie.kind == TieKind::Turn && uses_sms(scene.ops[tie.to].kind); });
  for (SceneOp& op : scene.ops) {
    if (graph.waits[op.op].held == Cause::ContextSwitch) op.staging = 0;
  }
}

Advice advise_one_context(const Graph& graph, const SeenWait& worst) {
  return {"Use one context for all threads",
          format("{} was ready but waited {} while {} of another context had the GPU. Contexts take turns; only "
                 "streams of one context run side by side.",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker)),
          "cuDevicePrimaryCtxRetain(&context, device);  // once\ncuCtxSetCurrent(context);  // in each thread, with a "
          "stream of its own",
          "The threads do not need each other's faults or memory kept apart."};
}

}  // namespace

void propose_one_context(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& op : scene.ops) {
      const Wait& wait = graph.waits[op.op];
      if (wait.held == Cause::ContextSwitch)
        parts.add(0, scene, {{wait.at_head, wait.released}, op.op, wait.holder}, {graph.ops.call[op.op]});
    }
  }
  fixes.push_back({Cause::ContextSwitch, "one_context", false, parts.take(),
                   [&graph](Scene& scene, const Keys&) { share_context(graph, scene); },
                   [&graph](std::span<const Part> kept) { return advise_one_context(graph, kept.front().worst); }});
}

}  // namespace whywait::analysis
