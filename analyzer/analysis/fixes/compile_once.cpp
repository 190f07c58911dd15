// host_work: a compiled function is compiled again in a later step.
#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

void compile_once(Proposal& out) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  edit_chores(out, Activity::Compiling, [&](Edit& edit, const Chore& chore) {
    edit.relieve(chore, Remedy::AnyShape);
    // The new code has to be loaded, by the compiler or by its first launch.
    for (StepId id = program.steps[chore.step].next; id != kNone; id = program.steps[id].next) {
      const Step& step = program.steps[id];
      if (step.call == kNone || step.site != program.steps[chore.step].site) break;
      if (step.kind != StepKind::HostWork && step.kind != StepKind::Glue &&
          (graph.host.cause[step.call] == Cause::ModuleLoad || instantiates(graph.process, step.call)))
        edit.skip_loading(id);
    }
  });
}

}  // namespace

void propose_compiling_once(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (evidence.window.iterations.empty() || total_chores(evidence, Activity::Compiling).time <= 0) return;
  const auto advise = [=](std::span<const Part> parts) {
    const HostProfile& profile = evidence.graph.profile;
    const auto compiles = [&](const Stretch& iteration) {
      return std::ranges::any_of(
          profile.totals(profile.lead(), IntervalSet({iteration.issue})),
          [&](const Portion& part) { return profile[part.deed].purpose.activity == Activity::Compiling; });
    };
    const auto& iterations = evidence.window.iterations;
    return Advice{"Compile this function once, for every shape",
                  format("The call {} compiles in {} of the {} after warm-up, and the GPU waits for that for {}.",
                         word_place(parts.front()), std::ranges::count_if(iterations, compiles),
                         count_text(iterations.size(), "iteration"), word_exposure(evidence, parts)),
                  "The gain takes it that the code runs as fast as now. A longer run gains less once it has met every "
                  "shape."};
  };
  fixes.push_back({Cause::HostWork, "compile_once", compile_once, advise});
}

}  // namespace whywait::analysis
