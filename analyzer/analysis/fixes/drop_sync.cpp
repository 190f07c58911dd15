// host_sync: drop a sync, or defer it to the end of the iteration.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;
using model::OpKind;

constexpr int kCallsLookedAhead = 16;
constexpr std::uint64_t kLikeSize = 4;
constexpr Time kSlowestWakeUp = 150'000;

class Syncs {
 public:
  Syncs(const Evidence& evidence, const Scene& scene)
      : graph_(evidence.graph), window_(evidence.window), scene_(scene), next_(next_calls(scene)) {}

  bool droppable(Index row) const {
    const Index call = scene_.calls[row].call, blocker = graph_.host.blocker[call];
    if (!asks_to_wait(call) || blocker == kNone || window_.closing[call] || !editable(graph_, call)) return false;
    if (waits_for_collective(call) || waits_for_hidden_work(call)) return false;
    const Index after = next_action(row);
    if (after == kNone) return true;
    return graph_.process.api_kind(after) != ApiKind::Mpi && !round_trip(blocker, graph_.order.op_of(after));
  }

  /// The thread's next call that issues work or calls MPI, in the process.
  Index next_action(Index row) const {
    for (int step = 0; step < kCallsLookedAhead && (row = next_[row]) != kNone; ++step) {
      const Index call = scene_.calls[row].call;
      if (graph_.process.api_kind(call) == ApiKind::Mpi) return call;
      const Index op = graph_.order.op_of(call);
      // The second half of a message may be fetched after the first has been waited for.
      if (op != kNone && (graph_.ops.kind[op] != OpKind::D2H || next_[row] == kNone || !leads_to_mpi(row))) return call;
    }
    return kNone;
  }

 private:
  bool leads_to_mpi(Index row) const {
    for (int step = 0; step < kCallsLookedAhead && (row = next_[row]) != kNone; ++step) {
      const Index call = scene_.calls[row].call, op = graph_.order.op_of(call);
      if (graph_.process.api_kind(call) == ApiKind::Mpi) return true;
      if (op != kNone && graph_.ops.kind[op] != OpKind::D2H) return false;
    }
    return false;
  }

  bool asks_to_wait(Index call) const {
    const Blocks blocks = graph_.host.blocks[call];
    if (blocks == Blocks::OnCovered || blocks == Blocks::OnContext) return graph_.host.cause[call] == Cause::HostSync;
    if (blocks != Blocks::OnOwnEnd) return false;
    // A large pageable copy blocks whatever call makes it, until it has been pinned.
    const SceneOp& copy = scene_.ops[scene_.find_op(graph_.host.blocker[call])];
    const bool small = graph_.ops.bytes[copy.op] <= kSmallCopyBytes;
    return is_transfer(copy.kind) && (small || (!copy.pageable && graph_.process.api_kind(call) == ApiKind::Copy));
  }

  /// Such as a host callback: what the trace does not show cannot be replayed without the sync.
  bool waits_for_hidden_work(Index call) const {
    const Time known = std::max(graph_.calls.start[call], graph_.ops.end[graph_.host.blocker[call]]);
    return is_sync(graph_.process.api_kind(call)) &&
           graph_.calls.end[call] - known > std::max(kSlowestWakeUp, graph_.calls.duration(call) / 5);
  }

  bool waits_for_collective(Index call) const {
    const auto covered = graph_.dependencies.covered_by(call);
    return graph_.ops.kind[graph_.host.blocker[call]] == OpKind::Collective ||
           std::any_of(covered.begin(), covered.end(),
                       [&](const Edge& edge) { return graph_.ops.kind[edge.from] == OpKind::Collective; });
  }

  /// A download that comes back up at about its size went through the host's hands, as in a halo exchange.
  bool round_trip(Index down, Index up) const {
    const auto& ops = graph_.ops;
    return up != kNone && ops.kind[down] == OpKind::D2H && ops.kind[up] == OpKind::H2D &&
           ops.stream[down] == ops.stream[up] && ops.bytes[up] / kLikeSize <= ops.bytes[down] &&
           ops.bytes[down] / kLikeSize <= ops.bytes[up];
  }

  const Graph& graph_;
  const Window& window_;
  const Scene& scene_;
  std::vector<Index> next_;
};

void drop(const Evidence& evidence, Scene& scene, const Keys& keys) {
  const Graph& graph = evidence.graph;
  const Syncs syncs(evidence, scene);
  CallEdits edits(scene);
  std::vector<Index> follower(scene.calls.size(), kNone);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const Index call = scene.calls[row].call;
    if (graph.host.blocks[call] == Blocks::Never || !keys.contains(site_key(graph.process, call)) ||
        !syncs.droppable(row))
      continue;
    edits.unblock(row);
    edits.cap_cost(row, graph.order.ops_of(call).empty() ? 0 : scene.lags.call);
    if (const Index after = syncs.next_action(row); after != kNone)
      follower[row] = scene.find_op(graph.order.op_of(after));
  }
  // Where the sync carried data from one stream to another, an event takes its place.
  std::vector<Tie> events;
  for (const Tie& tie : scene.ties) {
    if (!blocks_call(tie.kind) || follower[tie.to] == kNone || follower[tie.to] <= tie.from) continue;
    const OpKind first = scene.ops[tie.from].kind, second = scene.ops[follower[tie.to]].kind;
    if ((first == OpKind::H2D && is_kernel(second)) ||
        (is_kernel(first) && (second == OpKind::D2H || second == OpKind::Collective))) {
      if (scene.ops[tie.from].stream == scene.ops[follower[tie.to]].stream) continue;
      events.push_back(
          {tie.from, follower[tie.to], kNone, static_cast<float>(scene.lags.cross_stream), TieKind::Inferred});
    }
  }
  edits.finish();
  scene.ties.insert(scene.ties.end(), events.begin(), events.end());
}

Advice advise_dropping(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const Instance& worst = parts.front().worst;
  const Place place = place_of(process, worst.call);
  const Index blocker = graph.host.blocker[worst.call];
  const bool reads = graph.ops.kind[blocker] == OpKind::D2H;
  std::string diagnosis = describe_call(process, worst.call);
  if (!place.library.empty() && !source_label(process, worst.call).empty())
    diagnosis += format(", inside {},", place.library);
  diagnosis += format(" held its thread for {}, until {} had ended", duration_text(worst.when.length()),
                      describe_op(process, blocker));
  if (worst.waiter != kNone)
    diagnosis +=
        format(". Only then did the thread go on to {}, with the GPU run dry", describe_op(process, worst.waiter));
  const Snippets dropping{"// remove the sync, use the Async call, or order streams with cudaStreamWaitEvent",
                          "// remove the sync, use the Async call, or order streams with cuStreamWaitEvent",
                          "# remove synchronize(); copy with non_blocking=True", "# remove synchronize()"};
  const Snippets deferring{
      "cudaMemcpyAsync(&pinned[i], result, bytes, cudaMemcpyDeviceToHost, stream);\n// read them all after the "
      "iteration's last sync",
      "cuMemcpyDtoHAsync(&pinned[i], result, bytes, stream);\n// read them all after the iteration's last sync",
      "results.append(result.detach())  # no .item(), .cpu() or `if tensor` here\n# read them all at the end of the "
      "step",
      "results.append(result)  # no .get(), float() or `if array` here\n# read them all at the end of the step"};
  return {reads ? "Defer this sync" : "Drop this sync", diagnosis + "." + other_sites(parts),
          snippet(graph, worst.call, reads ? deferring : dropping),
          "Until the iteration's last sync, the host does not need these results or touch the buffers in use, and no "
          "other stream relies on this wait."};
}

}  // namespace

void propose_dropping_syncs(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    // A synchronous copy of pageable memory can be made asynchronous once another fix has pinned it.
    Scene pinned = scene;
    for (SceneOp& op : pinned.ops) op.pageable = false;
    const Syncs syncs(evidence, pinned);
    for (Index row = 0; row < scene.calls.size(); ++row) {
      const Index call = scene.calls[row].call;
      if (syncs.droppable(row)) parts.add(site_key(graph.process, call), scene, blocked_in(graph, call), {call});
    }
  }
  fixes.push_back({Cause::HostSync, "drop_sync", true, parts.take(),
                   [evidence](Scene& scene, const Keys& keys) { drop(evidence, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_dropping(graph, kept); }});
}

}  // namespace whywait::analysis
