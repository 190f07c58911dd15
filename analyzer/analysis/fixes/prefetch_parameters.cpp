// collective: FSDP gathers a module's parameters only once it is about to run.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// The stacks under which FSDP gathers parameters on demand, and the option that would have it do so a module ahead.
using Gathering = std::map<Index, Recipe>;

std::optional<Recipe> option_for(const model::Process& process, CallId call) {
  const auto in = [&](std::string_view words) { return is_made_in(process, call, words); };
  if (in("prefetch")) return std::nullopt;
  if (in("FlatParamHandle.unshard _all_gather_flat_param")) {
    if (in("_pre_backward_hook")) return Recipe::PrefetchBackward;
    if (in("_pre_forward_unshard")) return Recipe::PrefetchForward;
  }
  const bool gathers = in("foreach_all_gather") && !in("foreach_all_gather_copy_out");
  return gathers && in("pre_forward") && !in("pre_backward") ? std::optional(Recipe::PrefetchNextModule) : std::nullopt;
}

Gathering find_gathering(const Evidence& evidence) {
  Gathering gathering;
  std::set<Index> seen;
  for (const Program& program : evidence.programs) {
    for (const Step& step : program.steps) {
      if (step.call == kNone || !is_python(step.caller.dialect) ||
          !seen.insert(evidence.graph.calls.stack[step.call]).second)
        continue;
      if (const auto option = option_for(evidence.graph.process, step.call))
        gathering[evidence.graph.calls.stack[step.call]] = *option;
    }
  }
  return gathering;
}

/// A module's gather moves ahead of the first kernel of the module before it, in the same pass.
void prefetch_gathers(Proposal& out, const Gathering& gathering, Recipe option) {
  const Program& program = out.program;
  struct Pass {
    StepId first_kernel = kNone;  // Since the last gather.
    StepId collective = kNone;
    std::vector<StepId> calls;  // Of the gather that is being passed.
  };
  std::map<ThreadId, Pass> passes;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.opens_iteration) passes.clear();
    if (step.call == kNone || step.kind == StepKind::HostWork || step.kind == StepKind::Glue) continue;
    Pass& pass = passes[step.thread];
    if (const auto found = gathering.find(out.graph.calls.stack[step.call]);
        found != gathering.end() && found->second == option) {
      if (!step.waits()) pass.calls.push_back(id);
      if (issues_collective(program, id)) pass.collective = id;
      continue;
    }
    if (step.kind != StepKind::Issue || program.work_of(id)->kind != model::OpKind::Compute) continue;
    if (pass.collective == kNone) continue;
    if (pass.first_kernel != kNone) {
      const GpuWork& gather = *program.work_of(pass.collective);
      out.add(0, {&pass.collective, 1}, {gather.recorded, program.work_of(id)->op, gather.op},
              [&](Edit& edit) { edit.prefetch_parameters(pass.calls, pass.first_kernel, option); });
    }
    pass = {.first_kernel = id};
  }
}

Advice advise_prefetch(const Graph& graph, Recipe option, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  const char* pass = option == Recipe::PrefetchBackward ? "backward" : "forward";
  return {format("Have FSDP prefetch parameters in the {} pass", pass),
          format("FSDP begins to gather a module's parameters only when the {} pass has reached it. {} waited up to {} "
                 "for {}.",
                 pass, describe_op(graph.process, worst.waiter), duration_text(worst.when.length()),
                 describe_op(graph.process, worst.blocker))};
}

}  // namespace

void propose_prefetching_parameters(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (!any_step(evidence, [](const Program& program, StepId id) { return is_librarys(program.steps[id]); })) return;
  const auto gathering = std::make_shared<const Gathering>(find_gathering(evidence));
  for (const Recipe option : {Recipe::PrefetchBackward, Recipe::PrefetchForward, Recipe::PrefetchNextModule}) {
    if (std::ranges::none_of(*gathering, [&](const auto& row) { return row.second == option; })) continue;
    fixes.push_back({Cause::Collective, "prefetch_parameters",
                     [=](Proposal& out) { prefetch_gathers(out, *gathering, option); },
                     [&graph = evidence.graph, option](auto parts) { return advise_prefetch(graph, option, parts); }});
  }
}

}  // namespace whywait::analysis
