// module_load: load the code before the work that matters.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

bool loads(const Graph& graph, CallId call) { return graph.host.cause[call] == Cause::ModuleLoad; }

void warm_up(const Graph& graph, Scene& scene, const Keys& keys) {
  CallEdits edits(scene);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const CallId call = scene.calls[row].call;
    if (!loads(graph, call) || !keys.contains(site_key(graph.process, call))) continue;
    edits.cap_cost(row, graph.order.ops_of(call).empty() ? 0 : scene.lags.call);
    edits.unblock(row);
  }
  edits.finish();
  for (SceneOp& op : scene.ops) {
    if (graph.waits[op.op].rest == Cause::ModuleLoad && keys.contains(site_key(graph.process, graph.ops.call[op.op])))
      op.anchored = 0;
  }
}

Advice advise_warming_up(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  const OpId launched = graph.order.op_of(worst.call);
  std::string diagnosis =
      format("{} held its thread for {} while the driver loaded or compiled {}",
             describe_call(graph.process, worst.call), duration_text(worst.when.length()),
             launched == kNone ? "a module" : op_name(graph.process, launched) + " on its first use");
  if (worst.blocker != kNone)
    diagnosis += format(", which also had to wait for {}", describe_op(graph.process, worst.blocker));
  return {"Warm up, or load the code eagerly", diagnosis + "." + other_sites(graph, parts),
          snippet(graph, worst.call,
                  {"CUDA_MODULE_LOADING=EAGER ./app  # or launch each kernel once beforehand",
                   "cuKernelGetFunction(&function, kernel);  // beforehand; or CUDA_MODULE_LOADING=EAGER",
                   "model(example)  # once per shape beforehand; or CUDA_MODULE_LOADING=EAGER",
                   "kernel.compile()  # beforehand, or call it once"}),
          "The loading moves to start-up, where it does not matter; a program that runs once saves nothing."};
}

}  // namespace

void propose_warming_up(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const SceneCall& row : scene.calls) {
      if (!loads(graph, row.call)) continue;
      SeenWait seen = blocked_in(graph, row.call);
      if (graph.order.op_of(row.call) != kNone) seen.waiter = graph.order.op_of(row.call);
      parts.add(site_key(graph.process, row.call), scene, seen, {row.call});
    }
  }
  fixes.push_back({Cause::ModuleLoad, "warm_up", false, parts.take(),
                   [&graph](Scene& scene, const Keys& keys) { warm_up(graph, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_warming_up(graph, kept); }});
}

}  // namespace whywait::analysis
