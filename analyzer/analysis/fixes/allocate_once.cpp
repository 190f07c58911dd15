// allocation: allocate outside the loop or from a pool; where there is a pool, keep it from missing.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/fixes/needed_waits.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr double kSlowPoolCall = 50'000;
constexpr std::size_t kIterationsToSettle = 5;

bool from_pool(const Graph& graph, CallId call) {
  return graph.process.api_kind(call) == ApiKind::PoolAlloc || graph.process.api_kind(call) == ApiKind::PoolFree;
}

bool allocates(const Graph& graph, CallId call) {
  return graph.host.cause[call] == Cause::Allocation && editable(graph, call);
}

/// Per call, whether its thread has begun a download since it last waited for anything but a free.
std::vector<bool> download_not_waited_for(const Graph& graph, const Scene& scene) {
  std::vector<bool> open(scene.calls.size(), false);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const auto call = scene.calls[row].call;
    const auto previous = scene.calls[row].previous;
    const auto op = graph.order.op_of(call);
    const bool waits = graph.host.blocks[call] != Blocks::Never && graph.host.cause[call] != Cause::Allocation;
    open[row] =
        !waits && ((op != kNone && graph.ops.kind[op] == model::OpKind::D2H) || (previous != kNone && open[previous]));
  }
  return open;
}

// Allocations and frees only make sense together, so each family is one part.
enum Family : std::uint64_t { kPlain, kPooled };

void allocate_once(const Evidence& evidence, const Keys& repeated, Scene& scene, const Keys& keys) {
  const Graph& graph = evidence.graph;
  CallEdits edits(scene);
  std::vector<bool> trims(scene.calls.size(), false);  // A pool gives memory back inside the sync after a free.
  std::vector<bool> maps(scene.calls.size(), false);
  const std::vector<Meanwhile> meanwhile = until_next_sync(graph, scene);
  const std::vector<bool> downloading = download_not_waited_for(graph, scene);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const auto call = scene.calls[row].call;
    const auto previous = scene.calls[row].previous;
    if (previous != kNone && !is_sync(graph.process.api_kind(scene.calls[previous].call))) trims[row] = trims[previous];
    if (previous != kNone && graph.order.ops_of(scene.calls[previous].call).empty()) maps[row] = maps[previous];
    const bool pooled = from_pool(graph, call);
    if (!allocates(graph, call) || !repeated.contains(site_key(graph.process, call)) ||
        !keys.contains(pooled ? kPooled : kPlain))
      continue;
    maps[row] = pooled && scene.calls[row].cost > kSlowPoolCall;
    trims[row] = trims[row] || pooled;
    edits.cap_cost(row, pooled ? scene.lags.call : 0);
    // Where the wait inside a free delivers results to the host, a sync has to take its place.
    const bool delivers =
        meanwhile[row] == Meanwhile::CallsMpi || (downloading[row] && meanwhile[row] == Meanwhile::Works);
    if (evidence.window.closing[call] || delivers) {
      trims[row] = true;
    } else {
      edits.unblock(row);
    }
  }
  edits.finish();
  for (Tie& tie : scene.ties) {
    if (blocks_call(tie.kind) && trims[tie.to])
      tie.lag = std::min(tie.lag, static_cast<float>(std::min(scene.lags.wake, 2 * scene.lags.call)));
  }
  for (Index row = 0; row < scene.calls.size(); ++row) {
    if (trims[row] && is_sync(graph.process.api_kind(scene.calls[row].call)))
      scene.calls[row].cost = std::min(scene.calls[row].cost, scene.lags.call);
  }
  for (SceneOp& op : scene.ops) {
    if (op.call != kNone && maps[op.call]) op.anchored = 0;
  }
}

Advice advise_allocating(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  std::string diagnosis = describe_call(process, worst.call);
  if (worst.blocker != kNone) {
    diagnosis += format(" waits for the whole device: it held its thread for {}, until {} had ended",
                        duration_text(worst.when.length()), describe_op(process, worst.blocker));
  } else {
    diagnosis += format(" took {} to map or unmap memory", duration_text(worst.when.length()));
  }
  if (worst.waiter != kNone) diagnosis += format(", and {} was issued only then", describe_op(process, worst.waiter));
  const std::string assumes =
      "The buffers fit in memory side by side, and a sync is added wherever the host relied on the wait inside a free.";
  if (from_pool(graph, worst.call)) {
    return {
        "Keep the pool's memory between iterations",
        diagnosis + ". The pool misses: by default it gives its free memory back at every sync, and must map it again.",
        snippet(
            graph, worst.call,
            {"uint64_t keep = UINT64_MAX;\ncudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);",
             "cuuint64_t keep = UINT64_MAX;\ncuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);",
             "PYTORCH_CUDA_ALLOC_CONF=backend:native", "cupy.cuda.set_allocator(cupy.cuda.MemoryPool().malloc)"}),
        assumes};
  }
  const model::Dialect dialect = dialect_of(graph, worst.call);
  const bool has_pool = dialect == model::Dialect::PyTorch || dialect == model::Dialect::CuPy;
  const bool frees = std::any_of(parts.front().sites.begin(), parts.front().sites.end(),
                                 [&](const Part::Site& site) { return process.api_kind(site.call) == ApiKind::Free; });
  diagnosis +=
      !has_pool ? "."
      : frees ? ". The framework's pool misses because it is being emptied, by the program or because memory ran short."
              : ". The framework's pool misses because it is still growing: sizes change, or a stream or the host "
                "holds on to blocks.";
  return {has_pool ? "Keep the memory pool from missing" : "Allocate outside the loop, or from a pool", diagnosis,
          snippet(graph, worst.call,
                  {"cudaMalloc(&buffer, bytes);  // once, before the loop\n// or cudaMallocAsync and cudaFreeAsync on "
                   "the stream that uses it",
                   "cuMemAlloc(&buffer, bytes);  // once, before the loop\n// or cuMemAllocAsync and cuMemFreeAsync on "
                   "the stream that uses it",
                   "# no torch.cuda.empty_cache() in the loop; where sizes "
                   "vary:\nPYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
                   "# no free_all_blocks() in the loop; reuse arrays with out="}),
          assumes};
}

}  // namespace

void propose_allocating_once(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  // A call that is made once has no loop to be moved out of, and one that stops early in a loop is a pool filling up.
  Keys seen, repeated;
  const Interval steady = evidence.window.steady_part().hull();
  const std::vector<Stretch>& iterations = evidence.window.iterations;
  const Time settled = iterations.size() < 3
                           ? steady.start
                           : iterations[std::min(kIterationsToSettle, iterations.size() / 3)].issue.start;
  for (CallId call = first_call_from(graph.process, steady.start);
       call < graph.calls.end_id() && graph.calls.start[call] < steady.end; ++call) {
    if (allocates(graph, call) && !seen.insert(site_key(graph.process, call)).second &&
        graph.calls.start[call] >= settled)
      repeated.insert(site_key(graph.process, call));
  }
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const SceneCall& row : scene.calls) {
      if (!allocates(graph, row.call) || !repeated.contains(site_key(graph.process, row.call))) continue;
      parts.add(from_pool(graph, row.call) ? kPooled : kPlain, scene, blocked_in(graph, row.call), {row.call});
    }
  }
  fixes.push_back(
      {Cause::Allocation, "allocate_once", false, parts.take(),
       [evidence, repeated](Scene& scene, const Keys& keys) { allocate_once(evidence, repeated, scene, keys); },
       [&graph](std::span<const Part> kept) { return advise_allocating(graph, kept); }});
}

}  // namespace whywait::analysis
