// context_switch: kernels of different contexts take turns on a GPU, those of one context run side by side.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void share_context(Proposal& out) {
  for (const StepId id : out.program.in_order()) {
    if (out.program.steps[id].kind != StepKind::Issue || out.program.steps[id].call == kNone) continue;
    const OpId op = out.program.work_of(id)->op;
    const Wait& wait = out.graph.waits[op];
    if (wait.held == Cause::ContextSwitch)
      out.add(0, {&id, 1}, {{wait.at_head, wait.released}, op, wait.holder},
              [&](Edit& edit) { edit.share_context(id); });
  }
}

Advice advise_one_context(const Graph& graph, const SeenWait& worst) {
  return {"Use one context for all threads",
          format("{} was ready but waited {} while {} of another context had the GPU. Contexts take turns; only "
                 "streams of one context run side by side.",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker))};
}

}  // namespace

void propose_one_context(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto& streams = evidence.graph.process.streams;
  const auto is_with_first = [&](const model::Stream& stream) {
    return stream.whole_context() == streams.front().whole_context();
  };
  if (std::ranges::all_of(streams, is_with_first)) return;
  fixes.push_back({Cause::ContextSwitch, "one_context", share_context,
                   [&graph = evidence.graph](auto parts) { return advise_one_context(graph, parts.front().worst); }});
}

}  // namespace whywait::analysis
