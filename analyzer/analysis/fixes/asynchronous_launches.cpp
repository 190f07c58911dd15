// host_sync: CUDA_LAUNCH_BLOCKING puts a sync into every launch.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

bool forced_to_block(const Graph& graph, CallId call) {
  return graph.host.blocks[call] == Blocks::OnOwnEnd && graph.host.cause[call] == Cause::HostSync &&
         graph.process.api_kind(call) != model::ApiKind::Copy;
}

void unblock_launches(const Graph& graph, Scene& scene) {
  CallEdits edits(scene);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    if (forced_to_block(graph, scene.calls[row].call)) edits.unblock(row);
  }
  edits.finish();
}

Advice advise_unblocking(const Graph& graph, const SeenWait& worst) {
  const bool told = graph.process.settings.contains("CUDA_LAUNCH_BLOCKING");
  return {"Unset CUDA_LAUNCH_BLOCKING",
          format("{} held its thread for {}, until its own {} had ended. {}, so the host never gets ahead of the GPU.",
                 describe_call(graph.process, worst.call), duration_text(worst.when.length()),
                 op_name(graph.process, graph.order.op_of(worst.call)),
                 told ? "CUDA_LAUNCH_BLOCKING is set and makes every launch do that"
                      : "Launches do that when CUDA_LAUNCH_BLOCKING is set"),
          "unset CUDA_LAUNCH_BLOCKING", "The program has its own syncs and events wherever it needs an order."};
}

}  // namespace

void propose_asynchronous_launches(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  double launches = 0, blocked = 0;
  for (const Scene& scene : evidence.scenes) {
    for (const SceneCall& row : scene.calls) {
      const OpId op = graph.order.op_of(row.call);
      if (op != kNone && graph.process.api_kind(row.call) == model::ApiKind::Launch) {
        ++launches;
        blocked += graph.ops.end[op] <= graph.calls.end[row.call] + kClockSlack;
      }
      if (forced_to_block(graph, row.call)) parts.add(0, scene, blocked_in(graph, row.call), {row.call});
    }
  }
  // The setting is all or nothing. A thread that was descheduled in one launch is something else.
  if (blocked < 0.9 * launches) return;
  fixes.push_back({Cause::HostSync, "unset_launch_blocking", true, parts.take(),
                   [&graph](Scene& scene, const Keys&) { unblock_launches(graph, scene); },
                   [&graph](std::span<const Part> kept) { return advise_unblocking(graph, kept.front().worst); }});
}

}  // namespace whywait::analysis
