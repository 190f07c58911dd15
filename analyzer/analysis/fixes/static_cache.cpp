// launch_overhead: a loop that generates tokens launches every kernel of its model for each. With shapes that stay the
// same, the compiler makes the graph.
#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using Decoders = std::map<Index, Decoder>;  // By stack.

void compile_passes(Proposal& out, const Decoders& decoders) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  std::vector<StepId> pass, kernels;
  const auto close = [&] {
    if (kernels.size() >= kFewestKernelsToCapture) {
      const CallId first = program.steps[kernels.front()].call, last = program.steps[kernels.back()].call;
      const SeenWait seen{{graph.calls.start[first], graph.calls.end[last]},
                          program.work_of(kernels.back())->op,
                          program.work_of(kernels.front())->op,
                          first};
      out.add(0, kernels, seen,
              [&](Edit& edit) { edit.compile_decoding(pass, decoders.at(graph.calls.stack[first])); });
    }
    pass.clear();
    kernels.clear();
  };
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.call == kNone || step.graph != InGraph::No || !decoders.contains(graph.calls.stack[step.call])) {
      close();
    } else if (!pass.empty() || step.kind != StepKind::HostWork) {
      pass.push_back(id);
      if (step.kind == StepKind::Issue && is_kernel(program.work_of(id)->kind)) kernels.push_back(id);
    }
  }
  close();
}

Advice advise_static_cache(const Graph& graph, std::span<const Part> parts) {
  const Part& part = parts.front();
  double kernels = 0;
  for (const auto& [key, site] : part.sites) kernels += site.count;
  const std::string source = source_label(graph.process, part.worst.call);
  return {"Use a static cache, and compile the decoding step",
          format("For each token the model{} launches {} one by one, which takes the host {}. A graph made by hand "
                 "cannot hold them while their shapes grow with the text.",
                 source.empty() ? "" : format(" ({})", source),
                 count_text(static_cast<std::uint64_t>(kernels / part.count + 0.5), "kernel"),
                 duration_text(part.waited / part.count)),
          "Compiling takes up to a minute, once."};
}

}  // namespace

void propose_static_cache(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  const auto decoders = std::make_shared<Decoders>();
  for (const Program& program : evidence.programs) {
    for (const Step& step : program.steps) {
      if (step.call == kNone || step.caller.dialect != model::Dialect::PyTorch || step.graph != InGraph::No) continue;
      const auto [row, fresh] = decoders->try_emplace(graph.calls.stack[step.call]);
      if (fresh) row->second = decoder_of(graph.process, row->first);
    }
  }
  std::erase_if(*decoders, [](const auto& row) { return row.second == Decoder::None; });
  if (decoders->empty()) return;
  fixes.push_back({.cause = Cause::LaunchOverhead,
                   .kind = "static_cache",
                   .edit = [=](Proposal& out) { compile_passes(out, *decoders); },
                   .advise = [&graph](auto parts) { return advise_static_cache(graph, parts); },
                   .stands_alone = true});
}

}  // namespace whywait::analysis
