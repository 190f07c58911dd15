// collective: DistributedDataParallel averages the gradients after every backward pass, though only the last is used.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// What the calls of a stack are for.
struct Training {
  std::set<Index> reducer, averaging, optimizer;
};

Training find_training(const Evidence& evidence) {
  const Graph& graph = evidence.graph;
  Training training;
  std::set<Index> seen;
  for (const Program& program : evidence.programs) {
    for (const Step& step : program.steps) {
      if (step.call == kNone || step.kind == StepKind::HostWork || !is_python(step.caller.dialect)) continue;
      const Index stack = graph.calls.stack[step.call];
      if (stack == kNone || !seen.insert(stack).second) continue;
      if (is_made_in(graph.process, step.call,
                     "c10d::Reducer torch::distributed::reducer torch.distributed.ddp.reducer"))
        training.reducer.insert(stack);
      if (is_librarys(step) && is_made_in(graph.process, step.call, "c10d::Reducer AccumulateGrad"))
        training.averaging.insert(stack);
      if (!optimizer_of(graph.process, stack).empty()) training.optimizer.insert(stack);
    }
  }
  return training;
}

/// One backward pass's share of DDP's work.
struct Averaging {
  std::vector<StepId> steps, collectives;
  std::vector<std::optional<std::uint64_t>> sizes;
};

bool averages(const Graph& graph, const Program& program, const Training& training, StepId id) {
  if (program.steps[id].kind != StepKind::Issue || !is_all_reduce(graph.process, program.work_of(id)->op)) return false;
  // A launch may have borrowed its stack, but the calls around it have their own.
  return std::ranges::any_of(steps_of_collective(program, id), [&](StepId call) {
    return training.averaging.contains(graph.calls.stack[program.steps[call].call]);
  });
}

void skip_all_but_last(Proposal& out, const std::vector<Averaging>& passes) {
  const Program& program = out.program;
  const Averaging& last = passes.back();
  for (const Averaging& pass : std::span(passes).first(passes.size() - 1)) {
    const StepId first = pass.collectives.front();
    if (pass.sizes != last.sizes || program.steps[first].site != program.steps[last.collectives.front()].site) continue;
    const GpuWork &earliest = *program.work_of(first), &latest = *program.work_of(pass.collectives.back());
    out.add(program.steps[first].site, pass.collectives, {{earliest.recorded.start, latest.recorded.end}, latest.op},
            [&](Edit& edit) { edit.skip_gradient_sync(pass.steps); });
  }
}

/// A pass ends where another thread launches again. Passes count only once an optimizer is seen to follow them.
void skip_syncs(Proposal& out, const Training& training) {
  const Program& program = out.program;
  std::vector<Averaging> passes;
  Averaging open;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.call == kNone || step.kind == StepKind::HostWork || step.kind == StepKind::Glue) continue;
    const Index stack = out.graph.calls.stack[step.call];
    if (step.work != kNone && !open.steps.empty() && step.thread != program.steps[open.steps.back()].thread) {
      if (!open.collectives.empty()) passes.push_back(open);
      open = {};
    }
    if (averages(out.graph, program, training, id)) {
      open.steps.push_back(id);
      open.collectives.push_back(id);
      open.sizes.push_back(bytes_of(out.graph.process, program.work_of(id)->op));
    } else if ((training.reducer.contains(stack) || training.averaging.contains(stack)) && !step.waits() &&
               !issues_collective(program, id)) {
      open.steps.push_back(id);
    } else if (training.optimizer.contains(stack) && !passes.empty()) {
      skip_all_but_last(out, std::exchange(passes, {}));
    }
  }
}

Advice advise_no_sync(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {"Accumulate gradients under no_sync()",
          format("DistributedDataParallel averages the gradients in a backward pass that no optimizer step follows, "
                 "for up to {}: {}. The last pass would average their sum.",
                 duration_text(worst.when.length()), describe_op(graph.process, worst.waiter))};
}

}  // namespace

void propose_skipping_gradient_sync(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (!any_step(evidence, [](const Program& program, StepId id) { return is_librarys(program.steps[id]); })) return;
  const auto training = std::make_shared<const Training>(find_training(evidence));
  if (!training->averaging.empty() && !training->optimizer.empty())
    fixes.push_back({Cause::Collective, "skip_gradient_sync", [training](Proposal& out) { skip_syncs(out, *training); },
                     [&graph = evidence.graph](auto parts) { return advise_no_sync(graph, parts); }});
}

}  // namespace whywait::analysis
