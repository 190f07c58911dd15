// launch_overhead: PyTorch's compiler makes the graphs of a model, which by hand is hard where a backward pass follows,
// and impossible while a cache of keys and values grows.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// The passes of the steady part.
struct ModelUse {
  std::map<Index, ModelPass> passes;  // By stack.
  std::map<ModelPass, double> kernels;
  double changing = 0;  // Of those kernels, the ones whose grids change.
  bool compiled = false, communicates = false;
  Index reading = kNone;  // A stack at which a forward pass reads a value from the GPU.

  double of(ModelPass pass) const { return kernels.contains(pass) ? kernels.at(pass) : 0; }
};

ModelUse find_passes(const Evidence& evidence) {
  const Graph& graph = evidence.graph;
  ModelUse use;
  for (const Program& program : evidence.programs) {
    for (const Step& step : program.steps) {
      const bool in_pytorch =
          step.caller.dialect == model::Dialect::PyTorch || step.caller.dialect == model::Dialect::Triton;
      if (step.call == kNone || !in_pytorch || step.graph != InGraph::No) continue;
      const auto [row, fresh] = use.passes.try_emplace(graph.calls.stack[step.call]);
      if (fresh) row->second = pass_of(graph.process, row->first);
      const GpuWork* work = step.kind == StepKind::Issue ? &program.works[step.work] : nullptr;
      const bool in_own_pass = row->second == ModelPass::Forward || row->second == ModelPass::Decoding;
      if (work != nullptr && work->kind == model::OpKind::D2H && in_own_pass) use.reading = row->first;
      if (work == nullptr || !is_kernel(work->kind) || row->second == ModelPass::None) continue;
      use.kernels[row->second] += program.weight;
      use.changing += work->changes ? program.weight : 0;
      use.compiled |= graph.process.strings[graph.ops.name[work->op]].starts_with("triton_");
      use.communicates |= work->kind == model::OpKind::Collective;
    }
  }
  return use;
}

void compile_passes(Proposal& out, const ModelUse& use, Compiling how) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  std::vector<StepId> steps, kernels;
  ModelPass open = ModelPass::None;
  const auto close = [&] {
    if (kernels.size() >= kFewestKernelsToCapture) {
      const CallId first = program.steps[kernels.front()].call, last = program.steps[kernels.back()].call;
      const SeenWait seen{{graph.calls.start[first], graph.calls.end[last]},
                          program.work_of(kernels.back())->op,
                          program.work_of(kernels.front())->op,
                          first};
      out.add(0, {kernels.data(), 1}, seen, [&](Edit& edit) { edit.compile(steps, how); });
    }
    steps.clear();
    kernels.clear();
  };
  const bool decodes = how == Compiling::Generate || how == Compiling::Decoder;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    const auto known = step.call == kNone || step.graph != InGraph::No ? use.passes.end()
                                                                       : use.passes.find(graph.calls.stack[step.call]);
    const ModelPass pass =
        known == use.passes.end() || is_decoding(known->second) != decodes ? ModelPass::None : known->second;
    if (pass != open || (!steps.empty() && program.steps[steps.back()].thread != step.thread)) close();
    open = pass;
    if (pass == ModelPass::None || (steps.empty() && step.kind == StepKind::HostWork)) continue;
    steps.push_back(id);
    if (step.kind == StepKind::Issue && is_kernel(program.work_of(id)->kind)) kernels.push_back(id);
  }
  close();
}

Advice advise_compiling(const Graph& graph, double kernels, Compiling how, const Part& part) {
  const std::string source = source_label(graph.process, part.worst.call);
  const std::string launches = format("launches about {} one by one, which takes the host {}",
                                      count_text(static_cast<std::uint64_t>(kernels / part.count), "kernel"),
                                      duration_text(part.waited / part.count));
  const char* once = "Compiling takes up to a minute, once.";
  if (how == Compiling::Generate || how == Compiling::Decoder) {
    return {"Use a static cache, and compile the decoding step",
            format("For each token the model{} {}. A graph made by hand cannot hold them while their shapes grow with "
                   "the text.",
                   source.empty() ? "" : format(" ({})", source), launches),
            once};
  }
  return {how == Compiling::Model ? "Compile the model with mode=\"reduce-overhead\""
                                  : "Add mode=\"reduce-overhead\" to torch.compile",
          format("A forward or backward pass {}. That mode makes each pass one CUDA graph.", launches), once};
}

/// The compiler's graph breaks at such a read, and it may then leave every function around it as it is.
Advice after_removing_read(Advice advice, const model::Process& process, Index stack) {
  const auto frames = process.stacks[stack];
  const auto reader =
      std::ranges::find_if(frames, [](const model::Frame& frame) { return frame.kind == model::FrameKind::Python; });
  advice.headline += ", once its forward pass reads no value";
  advice.diagnosis += format(" The compiler cannot follow the model where it reads a value from the GPU{}.",
                             reader == frames.end() ? "" : format(", as in {}", describe_frame(process, *reader)));
  advice.assumes =
      "That read is removed first, or the gain may be none. With fullgraph=True any that is left raises an error. " +
      advice.assumes;
  return advice;
}

}  // namespace

void propose_compiling_model(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto use = std::make_shared<const ModelUse>(find_passes(evidence));
  const double decoding = use->of(ModelPass::Generating) + use->of(ModelPass::Decoding);
  const double training = use->of(ModelPass::Forward) + use->of(ModelPass::Backward);
  const bool decodes = decoding > training;
  // One eager forward pass is as easily captured by hand.
  const bool trains = use->of(ModelPass::Forward) > 0 && (use->compiled || use->of(ModelPass::Backward) > 0) &&
                      use->changing <= kMostChangedGraphs * training;
  if (use->communicates || use->of(ModelPass::Recurrent) > 0 || (!decodes && !trains)) return;
  const Compiling how = !decodes ? (use->compiled ? Compiling::WithGraphs : Compiling::Model)
                        : use->of(ModelPass::Generating) > 0 ? Compiling::Generate
                                                             : Compiling::Decoder;
  const auto advise = [=, &graph = evidence.graph](std::span<const Part> parts) {
    const Advice advice = advise_compiling(graph, decodes ? decoding : training, how, parts.front());
    return use->reading == kNone ? advice : after_removing_read(advice, graph.process, use->reading);
  };
  fixes.push_back({.cause = Cause::LaunchOverhead,
                   .kind = decodes ? "static_cache" : "compile_model",
                   .edit = [=](Proposal& out) { compile_passes(out, *use, how); },
                   .advise = advise,
                   .stands_alone = true});
}

}  // namespace whywait::analysis
