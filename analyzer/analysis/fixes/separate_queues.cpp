// shared_channel and copy_engine: keep ready work from queueing behind blocked work, by issue order or more queues.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

#include <cstdlib>

namespace whywait::analysis {
namespace {

constexpr int kDefaultConnections = 8, kMostConnections = 32;
constexpr std::size_t kLongestReordering = 512;

bool shares_queue(const Tie& tie) { return tie.kind == TieKind::Queue || tie.kind == TieKind::QueueEnd; }

/// Issuing breadth-first also gets each stream's first operation out sooner, which more connections do not.
void issue_breadth_first(const Graph& graph, Scene& scene) {
  std::vector<std::pair<Index, Index>> run;  // Each operation's depth in its stream, and its row.
  std::map<StreamId, Index> depths;
  const auto reorder = [&] {
    std::vector<Index> slots;
    slots.reserve(run.size());
    for (const auto& [depth, row] : run) slots.push_back(scene.ops[row].call);
    std::stable_sort(run.begin(), run.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::size_t at = 0; at < run.size(); ++at) {
      SceneOp& op = scene.ops[run[at].second];
      // Its call stays what later edits know it by, so an earlier slot shows as an earlier issue.
      for (Index call = op.call; call > slots[at]; --call)
        op.issue_offset -= scene.calls[call].gap + scene.calls[call - 1].cost;
    }
    run.clear();
    depths.clear();
  };
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const SceneCall& call = scene.calls[row];
    const bool continues = call.previous + 1 == row && call.gap <= framework_gap(graph, call.call);
    if (!continues || graph.host.blocks[call.call] != Blocks::Never) reorder();
    const Index op =
        graph.host.blocks[call.call] == Blocks::Never ? scene.find_op(graph.order.op_of(call.call)) : kNone;
    if (op != kNone && run.size() < kLongestReordering) run.emplace_back(depths[scene.ops[op].stream]++, op);
  }
  reorder();
}

int connections(const model::Process& process) {
  const auto setting = process.settings.find("CUDA_DEVICE_MAX_CONNECTIONS");
  const long given = setting == process.settings.end() ? 0 : std::strtol(setting->second.c_str(), nullptr, 10);
  return given > 0 ? static_cast<int>(std::min<long>(given, kMostConnections)) : kDefaultConnections;
}

Advice advise_queues(const Graph& graph, std::size_t streams, const SeenWait& worst) {
  const model::Process& process = graph.process;
  const bool by_engine = graph.ops.channel[worst.waiter] == kNone;
  const auto where = [&](OpId op) {
    const std::string source = source_label(process, graph.ops.call[op]);
    return format("{} ({}{}stream {})", op_name(process, op), source, source.empty() ? "" : ", ",
                  process.streams[graph.ops.stream[op]].id);
  };
  std::string diagnosis =
      worst.when.length() > 0
          ? format("{} was ready but waited {} behind {}, which was issued earlier and was not ready. ",
                   where(worst.waiter), duration_text(worst.when.length()), where(worst.blocker))
          : format("{} is queued behind {}. ", where(worst.waiter), where(worst.blocker));
  diagnosis += by_engine
                   ? "The copy engine takes copies in issue order."
                   : format("Their streams share a hardware queue, which runs in issue order: there are {} for {}.",
                            count_text(connections(process), "connection"), count_text(streams, "stream"));

  const CallId call = graph.ops.call[worst.waiter], other = graph.ops.call[worst.blocker];
  const bool threads = call != kNone && other != kNone && graph.calls.thread[call] != graph.calls.thread[other];
  const bool python = dialect_of(graph, call) >= model::Dialect::PyTorch;
  std::string headline = threads ? "Issue each operation only once it is ready" : "Issue breadth-first";
  std::string change =
      threads  ? (python ? "stream.synchronize()  # after the kernel, before its download"
                         : "// in each thread: launch, sync the stream, and only then download")
      : python ? "for stage in stages:\n    for stream in streams: stage(stream)"
               : "for (stage : stages)\n  for (stream : streams) issue(stage, stream);  // ready work first";
  if (!by_engine && connections(process) < kMostConnections && streams <= kMostConnections) {
    headline += ", or raise CUDA_DEVICE_MAX_CONNECTIONS";
    change += format("\n{} or run with CUDA_DEVICE_MAX_CONNECTIONS={}", python ? "#" : "//", kMostConnections);
  }
  return {headline, diagnosis, change, ""};
}

}  // namespace

void propose_separate_queues(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  std::set<StreamId> streams;
  bool any_held = false;
  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& op : scene.ops) {
      streams.insert(op.stream);
      any_held |= graph.waits[op.op].ahead != kNone;
    }
  }
  for (const Scene& scene : evidence.scenes) {
    for (const Tie& tie : scene.ties) {
      if (!shares_queue(tie)) continue;
      const OpId op = scene.ops[tie.to].op;
      const Wait& wait = graph.waits[op];
      // The order of a graph's nodes, or of NCCL's launches, is not the user's to change.
      if (!editable(graph, graph.ops.call[op]) || (graph.ops.flags[op] & model::kFromGraph) != 0) continue;
      SeenWait seen{{wait.ready, wait.at_head}, op, wait.ahead != kNone ? wait.ahead : scene.ops[tie.from].op};
      if (tie.kind == TieKind::QueueEnd) seen.when.end = wait.released;
      if (any_held && seen.when.length() == 0) continue;
      parts.add(0, scene, seen, {graph.ops.call[op], graph.ops.call[seen.blocker]});
    }
  }
  Fix fix{Cause::SharedChannel, "separate_queues", false, parts.take()};
  if (fix.parts.empty()) return;
  fix.cause = graph.waits[fix.parts.front().worst.waiter].queued;
  fix.apply = [&graph](Scene& scene, const Keys&) {
    if (scene.assumptions.outlook == Assumptions::Outlook::Good) issue_breadth_first(graph, scene);
    std::erase_if(scene.ties, [&](const Tie& tie) {
      return shares_queue(tie) && (graph.ops.flags[scene.ops[tie.to].op] & model::kFromGraph) == 0;
    });
  };
  fix.advise = [&graph, count = streams.size()](std::span<const Part> kept) {
    return advise_queues(graph, count, kept.front().worst);
  };
  fixes.push_back(std::move(fix));
}

}  // namespace whywait::analysis
