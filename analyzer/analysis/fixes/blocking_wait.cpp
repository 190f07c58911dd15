// host_sync: a loop that pauses between polls notices late that the work has ended. The wait stays, and gets cheaper.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void block(Proposal& out) {
  const Graph& graph = out.graph;
  for (const StepId id : out.program.in_order()) {
    const Step& step = out.program.steps[id];
    if (step.kind != StepKind::Sync || step.inserted || !is_query(graph.process.api_kind(step.call)) ||
        step.wake <= out.program.lags.wake)
      continue;
    SeenWait seen = blocked_in(graph, step.call);
    seen.blocker = graph.host.blocker[step.call];
    seen.when.start = std::min(seen.when.end, graph.ops.end[seen.blocker]);
    out.add(id, seen, [&](Edit& edit) { edit.block_instead_of_polling(id); });
  }
}

Advice advise_blocking(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {"Wait for the work instead of polling for it",
          format("{} is polled with pauses, and noticed only {} later that {} had ended.{}",
                 describe_call(graph.process, worst.call), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker), other_sites(graph, parts)),
          "The thread only sleeps between its polls."};
}

}  // namespace

void propose_blocking_waits(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back({Cause::HostSync, "blocking_wait", block,
                   [&graph = evidence.graph](auto parts) { return advise_blocking(graph, parts); }});
}

}  // namespace whywait::analysis
