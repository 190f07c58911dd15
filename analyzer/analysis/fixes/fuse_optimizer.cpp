// host_work: an eager optimizer goes through the parameters in Python, with several kernels for each or for all.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::analysis {
namespace {

/// The calls of PyTorch's optimizers in the steady part, by their stacks.
struct OptimizerUse {
  std::set<Index> stacks;
  std::string name;
  double kernels = 0, for_all = 0, fused = 0;
  bool after_compiled = false;
};

OptimizerUse find_optimizer(const Evidence& evidence) {
  const model::Process& process = evidence.graph.process;
  OptimizerUse use;
  std::map<Index, std::string> names;
  for (const Program& program : evidence.programs) {
    for (const GpuWork& work : program.works) {
      const Step& step = program.steps[work.step];
      if (work.op == kNone || step.call == kNone || !is_kernel(work.kind) || !is_python(step.caller.dialect)) continue;
      const std::string& kernel = process.strings[process.ops.name[work.op]];
      use.after_compiled |= step.graph != InGraph::No || kernel.starts_with("triton_");
      const auto [row, fresh] = names.try_emplace(process.calls.stack[step.call]);
      if (fresh) row->second = optimizer_of(process, row->first);
      const bool for_all = contains_any(kernel, "multi_tensor_apply");
      if (row->second.empty() || step.graph != InGraph::No || !(for_all || is_fusable(process, work.op))) continue;
      use.stacks.insert(row->first);
      use.name = row->second;
      use.kernels += program.weight;
      use.for_all += for_all ? program.weight : 0;
      use.fused += contains_any(kernel, "Fused") ? program.weight : 0;
    }
  }
  return use;
}

void fuse(Proposal& out, const OptimizerUse& use, OptimizerChange change) {
  const Program& program = out.program;
  const model::Calls& calls = out.graph.calls;
  const auto is_optimizers = [&](CallId call) { return call != kNone && use.stacks.contains(calls.stack[call]); };
  std::map<StepId, double> shares;
  for (const Chore& chore : *program.chores)
    shares[chore.step] += chore.activity == Activity::Optimizing ? chore.share : 0;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.kind != StepKind::Issue || !is_optimizers(step.call)) continue;
    const double lead_up = is_optimizers(out.graph.order.previous_call[step.call]) ? 1 : shares[step.previous];
    const auto before = static_cast<Time>(lead_up * program.steps[step.previous].cost);
    const SeenWait seen{
        {calls.start[step.call] - before, calls.end[step.call]}, program.work_of(id)->op, kNone, step.call};
    out.add(0, {&id, 1}, seen, [&](Edit& edit) { edit.fuse_optimizer(id, change, lead_up); });
  }
}

}  // namespace

void propose_fused_optimizer(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto use = std::make_shared<const OptimizerUse>(find_optimizer(evidence));
  const bool has_fused_form = is_one_of(use->name, "adam adamw");
  const bool has_foreach_form = is_one_of(use->name, "sgd rmsprop adagrad adadelta adamax nadam radam asgd rprop");
  const bool one_by_one = 2 * use->for_all < use->kernels;
  if (use->fused > 0 || !(has_fused_form || (has_foreach_form && one_by_one))) return;
  const OptimizerChange change = !has_fused_form ? OptimizerChange::ToForeach
                                 : one_by_one    ? OptimizerChange::ToFused
                                                 : OptimizerChange::ForeachToFused;
  const auto advise = [=](std::span<const Part> parts) {
    const std::size_t iterations = std::max<std::size_t>(1, evidence.window.iterations.size());
    const auto each = [&](double total) { return total / static_cast<double>(iterations); };
    const std::string source = source_label(evidence.graph.process, parts.front().worst.call);
    return Advice{
        has_fused_form ? "Make the optimizer with fused=True" : "Make the optimizer with foreach=True",
        format("The optimizer's step{} runs eagerly{}: as traced, it takes the host {} an iteration to launch {}{}.",
               source.empty() ? "" : " at " + source, use->after_compiled ? ", after a compiled model" : "",
               duration_text(each(parts.front().waited)), count_text(std::llround(each(use->kernels)), "kernel"),
               one_by_one ? ", one parameter at a time" : "")};
  };
  fixes.push_back({Cause::HostWork, "fuse_optimizer", [=](Proposal& out) { fuse(out, *use, change); }, advise});
}

}  // namespace whywait::analysis
