// host_sync: drop a sync, or defer it to the end of the iteration.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/fixes/needed_waits.hpp"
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
      : graph_(evidence.graph),
        window_(evidence.window),
        scene_(scene),
        next_(next_calls(scene)),
        meanwhile_(until_next_sync(graph_, scene)) {}

  bool droppable(Index row) const {
    const auto call = scene_.calls[row].call;
    const auto blocker = graph_.host.blocker[call];
    if (!asks_to_wait(call) || blocker == kNone || window_.closing[call] || !editable(graph_, call)) return false;
    if (waits_for_collective(call) || waits_for_hidden_work(call)) return false;
    return meanwhile_[row] != Meanwhile::CallsMpi && !round_trip(row, blocker);
  }

  /// The first operation of each kind that the thread issues soon after the call, in the scene.
  std::vector<Index> followers(Index row) const {
    std::vector<Index> found;
    for (int step = 0; step < kCallsLookedAhead && (row = next_[row]) != kNone; ++step) {
      const Index op = scene_.find_op(graph_.order.op_of(scene_.calls[row].call));
      const auto alike = [&](Index other) { return scene_.ops[other].kind == scene_.ops[op].kind; };
      if (op != kNone && std::none_of(found.begin(), found.end(), alike)) found.push_back(op);
    }
    return found;
  }

 private:
  bool asks_to_wait(CallId call) const {
    const Blocks blocks = graph_.host.blocks[call];
    if (blocks == Blocks::OnCovered || blocks == Blocks::OnContext) return graph_.host.cause[call] == Cause::HostSync;
    if (blocks != Blocks::OnOwnEnd) return false;
    // A large pageable copy blocks whatever call makes it, until it has been pinned.
    const SceneOp& copy = scene_.ops[scene_.find_op(graph_.host.blocker[call])];
    const bool small = graph_.ops.bytes[copy.op] <= kSmallCopyBytes;
    return is_transfer(copy.kind) && (small || (!copy.pageable && graph_.process.api_kind(call) == ApiKind::Copy));
  }

  /// Such as a host callback: what the trace does not show cannot be replayed without the sync.
  bool waits_for_hidden_work(CallId call) const {
    const Time known = std::max(graph_.calls.start[call], graph_.ops.end[graph_.host.blocker[call]]);
    return is_sync(graph_.process.api_kind(call)) &&
           graph_.calls.end[call] - known > std::max(kSlowestWakeUp, graph_.calls.duration(call) / 5);
  }

  bool waits_for_collective(CallId call) const {
    const auto covered = graph_.dependencies.covered_by(call);
    return ends_a_collective(graph_, graph_.host.blocker[call]) ||
           std::any_of(covered.begin(), covered.end(),
                       [&](const Edge& edge) { return ends_a_collective(graph_, edge.from); });
  }

  /// A download that comes back up at about its size went through the host's hands, as in a halo exchange.
  bool round_trip(Index row, OpId down) const {
    const auto& ops = graph_.ops;
    const std::vector<Index> after = followers(row);
    const auto upload =
        std::find_if(after.begin(), after.end(), [&](Index op) { return scene_.ops[op].kind == OpKind::H2D; });
    if (upload == after.end() || ops.kind[down] != OpKind::D2H) return false;
    const OpId up = scene_.ops[*upload].op;
    // In another stream of the device it is more likely the next chunk's input.
    return (ops.stream[down] == ops.stream[up] || graph_.process.device_of(down) != graph_.process.device_of(up)) &&
           ops.bytes[up] / kLikeSize <= ops.bytes[down] && ops.bytes[down] / kLikeSize <= ops.bytes[up];
  }

  const Graph& graph_;
  const Window& window_;
  const Scene& scene_;
  std::vector<Index> next_;
  std::vector<Meanwhile> meanwhile_;
};

void drop(const Evidence& evidence, Scene& scene, const Keys& keys) {
  const Graph& graph = evidence.graph;
  const Syncs syncs(evidence, scene);
  CallEdits edits(scene);
  std::vector<std::vector<Index>> followers(scene.calls.size());
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const CallId call = scene.calls[row].call;
    if (graph.host.blocks[call] == Blocks::Never || !keys.contains(site_key(graph.process, call)) ||
        !syncs.droppable(row))
      continue;
    edits.unblock(row);
    edits.cap_cost(row, graph.order.ops_of(call).empty() ? 0 : scene.lags.call);
    followers[row] = syncs.followers(row);
  }
  // Where the sync carried data from one stream to another, an event takes its place.
  std::vector<Tie> events;
  for (const Tie& tie : scene.ties) {
    if (!blocks_call(tie.kind)) continue;
    const SceneOp& first = scene.ops[tie.from];
    for (const Index follower : followers[tie.to]) {
      const SceneOp& second = scene.ops[follower];
      // What has its input from its own stream, since the sync, needs none from before it.
      const OpId before = graph.order.previous_in_stream[second.op];
      const bool fed =
          before != kNone && graph.ops.call[before] > scene.calls[tie.to].call &&
          (is_kernel(second.kind) ? graph.ops.kind[before] == OpKind::H2D : is_kernel(graph.ops.kind[before]));
      const bool carries = first.kind == OpKind::H2D ? is_kernel(second.kind)
                                                     : is_kernel(first.kind) && (second.kind == OpKind::D2H ||
                                                                                 second.kind == OpKind::Collective);
      if (carries && !fed && follower > tie.from && first.stream != second.stream) {
        events.push_back({tie.from, follower, kNone, static_cast<float>(scene.lags.cross_stream), TieKind::Inferred});
      }
    }
  }
  edits.finish();
  scene.ties.insert(scene.ties.end(), events.begin(), events.end());
}

Advice advise_dropping(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const Place place = place_of(process, worst.call);
  const OpId blocker = graph.host.blocker[worst.call];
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
  return {reads ? "Defer this sync" : "Drop this sync", diagnosis + "." + other_sites(graph, parts),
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
      const CallId call = scene.calls[row].call;
      if (syncs.droppable(row)) parts.add(site_key(graph.process, call), scene, blocked_in(graph, call), {call});
    }
  }
  fixes.push_back({Cause::HostSync, "drop_sync", true, parts.take(),
                   [evidence](Scene& scene, const Keys& keys) { drop(evidence, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_dropping(graph, kept); }});
}

}  // namespace whywait::analysis
