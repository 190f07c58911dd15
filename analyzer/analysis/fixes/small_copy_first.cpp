// copy_engine: a copy is never pre-empted, so a small one has to be issued ahead of a bulk one.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::uint64_t kBulkRatio = 4;

/// The bulk copy of another stream, issued by the same thread, that this one was seen to wait for.
OpId bulk_before(const Graph& graph, OpId op) {
  const auto& ops = graph.ops;
  const Wait& wait = graph.waits[op];
  const OpId bulk = wait.held == Cause::CopyEngine ? wait.holder : kNone;
  if (bulk == kNone || ops.stream[bulk] == ops.stream[op] || ops.bytes[bulk] / kBulkRatio <= ops.bytes[op])
    return kNone;
  if (!editable(graph, ops.call[op]) || !editable(graph, ops.call[bulk]) || ops.call[op] == ops.call[bulk])
    return kNone;
  return graph.calls.thread[ops.call[op]] == graph.calls.thread[ops.call[bulk]] ? bulk : kNone;
}

void put_first(const Graph& graph, Scene& scene, const Keys& keys) {
  std::map<Index, Index> overtaken;  // By the small copy: the first of the bulk copies that it waited through.
  for (Index row = 0; row < scene.ops.size(); ++row) {
    const OpId op = scene.ops[row].op;
    OpId bulk = bulk_before(graph, op);
    if (bulk == kNone || !keys.contains(site_key(graph.process, graph.ops.call[op]))) continue;
    for (OpId earlier = graph.order.previous_in_stream[bulk];
         earlier != kNone && graph.ops.kind[earlier] == graph.ops.kind[bulk] &&
         graph.ops.end[earlier] > graph.waits[op].ready && scene.find_op(earlier) != kNone;
         earlier = graph.order.previous_in_stream[earlier]) {
      bulk = earlier;
    }
    if (scene.find_op(bulk) != kNone) overtaken[row] = scene.find_op(bulk);
  }
  std::erase_if(scene.ties, [&](const Tie& tie) { return tie.kind == TieKind::Queue && overtaken.contains(tie.to); });
  for (const auto& [small, bulk] : overtaken)
    scene.ties.push_back({small, bulk, kNone, static_cast<float>(scene.lags.same_stream), TieKind::Inferred});
}

Advice advise_small_first(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  const bool python = dialect_of(graph, graph.ops.call[worst.waiter]) >= model::Dialect::PyTorch;
  return {"Issue the small copy ahead of the bulk one",
          format("The {} was ready but waited {} for the {} of another stream. One copy runs in each direction at a "
                 "time, none is "
                 "pre-empted, and priority makes no difference.{}",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker), other_sites(graph, parts)),
          format("{} move the bulk copy's call to just after the small one's", python ? "#" : "//"), ""};
}

}  // namespace

void propose_small_copy_first(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& row : scene.ops) {
      const auto bulk = bulk_before(graph, row.op);
      const auto call = graph.ops.call[row.op];
      if (bulk == kNone) continue;
      const Wait& wait = graph.waits[row.op];
      parts.add(site_key(graph.process, call), scene, {{wait.at_head, wait.released}, row.op, bulk},
                {call, graph.ops.call[bulk]});
    }
  }
  fixes.push_back({Cause::CopyEngine, "small_copy_first", false, parts.take(),
                   [&graph](Scene& scene, const Keys& keys) { put_first(graph, scene, keys); },
                   [&graph](std::span<const Part> kept) { return advise_small_first(graph, kept); }});
}

}  // namespace whywait::analysis
