// small_copies: one copy in place of a run of tiny ones.
#include <algorithm>

#include "analyzer/analysis/fixes/beyond_sample.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

bool is_tiny_copy(const Program& program, StepId id) {
  const GpuWork* work = program.work_of(id);
  return work != nullptr && is_copy(work->kind) && work->kind != model::OpKind::Peer &&
         work->bytes <= kSmallCopyBytes && program.steps[id].graph == InGraph::No;
}

/// Runs of tiny copies in one direction and stream, with at most a sync between one and the next.
void batch(Proposal& out) {
  const Program& program = out.program;
  const auto merge = [&](const std::vector<StepId>& run) {
    if (run.size() < kFewestCopiesToMerge) return;
    const Step &first = program.steps[run.front()], &last = program.steps[run.back()];
    const SeenWait seen{{out.graph.calls.start[first.call], out.graph.calls.end[last.call]},
                        program.works[last.work].op,
                        program.works[first.work].op,
                        first.call};
    out.add(first.site, run, seen, [&](Edit& edit) { edit.merge(run); });
  };
  std::map<ThreadId, std::vector<StepId>> runs;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.thread == kNone) continue;
    std::vector<StepId>& run = runs[step.thread];
    const bool tiny = is_tiny_copy(program, id);
    const bool between =
        (step.kind == StepKind::HostWork && !step.opens_iteration && step.next != kNone) ||
        step.kind == StepKind::Glue ||
        (step.kind == StepKind::Sync && step.awaits != Awaits::Context && step.awaits != Awaits::Event);
    const bool alike = tiny && !run.empty() && program.work_of(id)->kind == program.work_of(run.back())->kind &&
                       step.stream == program.steps[run.back()].stream;
    if (!between && !alike) merge(std::exchange(run, {}));
    if (tiny) run.push_back(id);
  }
}

Advice advise_batching(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const SeenWait worst = whole_run(evidence, parts.front());
  std::uint64_t copies = 1;
  for (OpId op = worst.blocker; op != worst.waiter && op != kNone; op = graph.order.next_in_stream[op]) ++copies;
  return {"Batch the tiny copies into one",
          format("{} issues {} in a row, such as a {}. They took {} to issue, and each costs microseconds whatever its "
                 "size.{}",
                 describe_call(graph.process, worst.call), count_text(copies, "copy", "copies"),
                 op_name(graph.process, worst.blocker), duration_text(worst.when.length()), other_sites(graph, parts))};
}

}  // namespace

void propose_batching(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back(
      {Cause::SmallCopies, "batch_copies", batch, [=](auto parts) { return advise_batching(evidence, parts); }});
}

}  // namespace whywait::analysis
