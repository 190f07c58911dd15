// default_stream: move work off the legacy default stream, which removes its implicit waits.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr int kLongestRunOfCopies = 64;
constexpr Time kNegligible = 20;

/// How likely it is that an implicit wait carries data.
enum class Carries : std::uint8_t { Nothing, Perhaps, Data };

/// The kind of the nearest operation in its stream that is not like itself, in the direction of `neighbour`. A kernel
/// that is negligible beside `rival` does not count: it is no likelier to be what the copy is for.
std::optional<OpKind> nearest_other(const Graph& graph, OpId op, const Table<OpId, OpId>& neighbour, OpId rival) {
  const OpKind own = graph.ops.kind[op];
  for (int step = 0; step < kLongestRunOfCopies && (op = neighbour[op]) != kNone; ++step) {
    if (is_kernel(graph.ops.kind[op]) && graph.ops.duration(op) < graph.ops.duration(rival) / kNegligible) continue;
    if (graph.ops.kind[op] != own) return graph.ops.kind[op];
  }
  return std::nullopt;
}

/// A kernel on the default stream that comes after kernels of several streams may well combine their results.
bool joins_streams(const Graph& graph, OpId op) {
  const auto edges = graph.dependencies.before(op);
  const auto implicit = [&](const Edge& edge) {
    return edge.kind == EdgeKind::DefaultStream && is_kernel(graph.ops.kind[edge.from]);
  };
  return graph.process.streams[graph.ops.stream[op]].kind == model::StreamKind::LegacyDefault &&
         std::count_if(edges.begin(), edges.end(), implicit) > 1;
}

/// A copy whose own stream has no kernel to go with it belongs to the kernel across the implicit wait.
Carries carries(const Graph& graph, OpId from, OpId to) {
  const OpKind first = graph.ops.kind[from], second = graph.ops.kind[to];
  if (first == OpKind::Collective || second == OpKind::Collective) return Carries::Data;
  if (is_kernel(first) && second == OpKind::D2H) {
    const auto before = nearest_other(graph, to, graph.order.previous_in_stream, from);
    if (before && is_kernel(*before)) return Carries::Nothing;
    return before == OpKind::H2D ? Carries::Data : Carries::Perhaps;
  }
  if ((first == OpKind::H2D || first == OpKind::Memset) && is_kernel(second)) {
    const auto after = nearest_other(graph, from, graph.order.next_in_stream, to);
    if (after && is_kernel(*after)) return Carries::Nothing;
    return after == OpKind::D2H ? Carries::Data : Carries::Perhaps;
  }
  if (!is_kernel(first) || !is_kernel(second)) return Carries::Nothing;
  // A negligible kernel may stand between an upload and the kernel that it is for.
  const OpId before = graph.order.previous_in_stream[from];
  const bool relays = before != kNone && graph.ops.kind[before] == OpKind::H2D &&
                      graph.ops.duration(from) < graph.ops.duration(to) / kNegligible;
  return relays || joins_streams(graph, to) ? Carries::Perhaps : Carries::Nothing;
}

bool removable(const Graph& graph, const Scene& scene, const Tie& tie, Carries level) {
  return tie.kind == TieKind::DefaultStream && editable(graph, tie.via) &&
         carries(graph, scene.ops[tie.from].op, scene.ops[tie.to].op) <= level;
}

/// Another thread's launch into a blocking stream stalls for as long as a blocking copy on the default stream does.
/// That goes too, but the thread may rely on the copy, so its next call still comes after it.
void release_other_threads(const Graph& graph, Scene& scene, const Keys& keys) {
  const std::vector<Index> next = next_calls(scene);
  CallEdits edits(scene);
  for (Tie& tie : scene.ties) {
    if (tie.kind != TieKind::Lock || !keys.contains(site_key(graph.process, scene.calls[tie.from].call))) continue;
    edits.unblock(tie.to);
    if (next[tie.to] != kNone) tie = {tie.from, next[tie.to], kNone, tie.lag, TieKind::Handoff};
  }
  edits.finish();
}

Advice advise_leaving(const Graph& graph, Carries level, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const OpId issued = graph.order.op_of(worst.call);
  const std::string culprit = issued == kNone ? describe_call(process, worst.call) : describe_op(process, issued);
  std::string diagnosis = format(
      "{} goes to the legacy default stream, which waits for every blocking stream, and which they all wait for in "
      "turn. So {} ",
      culprit, describe_op(process, worst.waiter));
  diagnosis +=
      worst.when.length() > 0 ? format("waited {} for ", duration_text(worst.when.length())) : "cannot run beside ";
  return {
      "Move this work off the default stream",
      diagnosis + describe_op(process, worst.blocker) + "." + other_sites(graph, parts),
      snippet(
          graph, worst.call,
          {"kernel<<<grid, block, 0, stream>>>(...);  // or the Async call, with a stream\n// or create the others "
           "with cudaStreamNonBlocking",
           "cuLaunchKernel(..., stream, ...);  // or the Async call, with a stream\n// or create the others with "
           "CU_STREAM_NON_BLOCKING",
           "with torch.cuda.stream(stream): ...", "stream = cupy.cuda.Stream(non_blocking=True)\nwith stream: ..."}),
      level == Carries::Nothing
          ? "Work that shares data with it goes on the same stream, or is ordered with it by an event."
          : "This work shares no data with what comes just before and after it on other streams, as when the next "
            "batch is prefetched."};
}

void propose_level(const Evidence& evidence, Carries level, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  bool adds_any = false;
  for (const Scene& scene : evidence.scenes) {
    CallId counted = kNone;
    for (const Tie& tie : scene.ties) {
      if (!removable(graph, scene, tie, level)) continue;
      const OpId from = scene.ops[tie.from].op, to = scene.ops[tie.to].op;
      adds_any |= carries(graph, from, to) == level;
      const Wait& wait = graph.waits[to];
      const SeenWait seen{{wait.dependency == from ? wait.issued : wait.ready, wait.ready}, to, from, tie.via};
      parts.add(site_key(graph.process, tie.via), scene, seen, {tie.via == counted ? kNone : tie.via});
      counted = tie.via;
    }
  }
  if (!adds_any) return;
  const auto apply = [&graph, level](Scene& scene, const Keys& keys) {
    release_other_threads(graph, scene, keys);
    std::erase_if(scene.ties, [&](const Tie& tie) {
      return removable(graph, scene, tie, level) && keys.contains(site_key(graph.process, tie.via));
    });
  };
  fixes.push_back({Cause::DefaultStream, "leave_default_stream", level != Carries::Nothing, parts.take(), apply,
                   [&graph, level](std::span<const Part> kept) { return advise_leaving(graph, level, kept); }});
}

}  // namespace

void propose_leaving_default_stream(const Evidence& evidence, std::vector<Fix>& fixes) {
  propose_level(evidence, Carries::Nothing, fixes);
  propose_level(evidence, Carries::Perhaps, fixes);
}

}  // namespace whywait::analysis
