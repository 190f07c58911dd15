// copy_engine: a copy is never pre-empted, so a small one has to be issued ahead of a bulk one.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// The first of the bulk copies of another stream, issued earlier by the same thread, that this one waited through.
StepId bulk_before(const Graph& graph, const Program& program, StepId id) {
  const GpuWork& small = *program.work_of(id);
  const Wait& wait = graph.waits[small.op];
  const auto is_bulk = [&](StepId other) {
    if (other == kNone || other >= id || program.steps[other].kind != StepKind::Issue) return false;
    const GpuWork& bulk = *program.work_of(other);
    return bulk.kind == small.kind && bulk.stream != small.stream && bulk.bytes / kBulkRatio > small.bytes &&
           bulk.recorded.end > wait.ready && program.steps[other].thread == program.steps[id].thread &&
           program.steps[other].graph == InGraph::No && !program.steps[other].moved && !program.blocks(other);
  };
  StepId first = kNone;
  for (OpId op = wait.held == Cause::CopyEngine ? wait.holder : kNone; is_bulk(program.step_of(op));
       op = graph.order.previous_in_stream[op])
    first = program.step_of(op);
  return first;
}

void put_first(Proposal& out) {
  const Program& program = out.program;
  for (const StepId small : program.in_order()) {
    if (program.steps[small].kind != StepKind::Issue || program.steps[small].thread == kNone) continue;
    const StepId bulk = bulk_before(out.graph, program, small);
    if (bulk == kNone) continue;
    const OpId op = program.work_of(small)->op;
    const Wait& wait = out.graph.waits[op];
    out.add(program.steps[small].site, std::array{small, bulk}, {{wait.at_head, wait.released}, op, wait.holder},
            [&](Edit& edit) {
              edit.move_after(bulk, small);
              // Issued later, the bulk copy would still be ready sooner if the small one has work to wait for.
              edit.order(after(small), program.steps[small].stream, after(small), program.steps[bulk].stream, "sent");
            });
  }
}

Advice advise_small_first(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {"Issue the small copy ahead of the bulk one",
          format("The {} was ready but waited {} for the {} of another stream. One copy runs in each direction at a "
                 "time, none is pre-empted, and priority makes no difference.{}",
                 describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker), other_sites(graph, parts)),
          "The call that moves keeps its arguments."};
}

}  // namespace

void propose_small_copy_first(const Evidence& evidence, std::vector<Fix>& fixes) {
  fixes.push_back({Cause::CopyEngine, "small_copy_first", put_first,
                   [&graph = evidence.graph](auto parts) { return advise_small_first(graph, parts); }});
}

}  // namespace whywait::analysis
