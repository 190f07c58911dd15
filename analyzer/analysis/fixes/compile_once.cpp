// host_work: a compiled function is compiled again in a later step.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// Samples do not show just when compiling ends, so a call with Python frames of its own goes by those.
bool is_compilers(const Graph& graph, CallId call, const IntervalSet& compiling) {
  if (!compiling.touches({graph.calls.start[call], graph.calls.start[call]})) return false;
  const Purpose purpose = find_purpose(graph.process, graph.calls.stack[call], model::HostState::Running);
  return purpose.frame == nullptr || purpose.frame->kind == model::FrameKind::Native ||
         purpose.activity == Activity::Compiling || graph.host.cause[call] == Cause::ModuleLoad;
}

void compile_once(Proposal& out, const IntervalSet& compiling) {
  const Program& program = out.program;
  bool first = true;
  edit_chores(out, Activity::Compiling, [&](Edit& edit, const Chore& chore) {
    edit.relieve(chore, Remedy::AnyShape);
    if (!std::exchange(first, false)) return;
    // The compiler tries kernels out, and loads them.
    for (const StepId id : program.steps.ids()) {
      const Step& step = program.steps[id];
      if (step.kind == StepKind::HostWork || step.call == kNone) continue;
      if (is_compilers(out.graph, step.call, compiling)) edit.skip_compilers_call(id);
    }
  });
}

}  // namespace

void propose_compiling_once(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (evidence.window.iterations.empty() || total_chores(evidence, Activity::Compiling) <= 0) return;
  const IntervalSet compiling = evidence.graph.profile.times_of(Activity::Compiling);
  const auto advise = [=](std::span<const Part> parts) {
    const auto compiles = [&](const Stretch& iteration) {
      return compiling.within(iteration.issue) > 2 * evidence.graph.process.host.period;
    };
    const auto& iterations = evidence.window.iterations;
    return Advice{"Compile this function once, for every shape",
                  format("The call {} compiles in {} of the {} after warm-up, and the GPU waits for that for {}.",
                         word_place(parts.front()), std::ranges::count_if(iterations, compiles),
                         count_text(iterations.size(), "iteration"), word_exposure(evidence, parts)),
                  "The code then runs as fast as now. A longer run gains less once it has met every "
                  "shape."};
  };
  fixes.push_back({Cause::HostWork, "compile_once", [=](Proposal& out) { compile_once(out, compiling); }, advise});
}

}  // namespace whywait::analysis
