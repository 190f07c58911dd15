#include "analyzer/analysis/safety/pool_calls.hpp"

namespace whywait::analysis {

const model::Use* pooled_by(const Graph& graph, const Step& step) {
  if ((step.kind != StepKind::Allocate && step.kind != StepKind::Free) || step.stream == kNone) return nullptr;
  const auto uses = graph.process.buffers.uses_of(graph.calls.given[step.call]);
  const bool pooled = is_pool_call(graph.process.api_kind(step.call));
  return pooled && uses.size() == 1 && uses.front().buffer != kNone ? &uses.front() : nullptr;
}

std::optional<Program> with_pool_work(const Graph& graph, const Program& program) {
  std::optional<Program> copy;
  for (const StepId id : program.steps.ids()) {
    if (pooled_by(graph, program.steps[id]) == nullptr) continue;
    if (!copy) copy = program;
    copy->steps[id].work = copy->works.add(
        {.step = id, .stream = program.steps[id].stream, .kind = model::OpKind::Memset, .sight = Sight::Seen});
  }
  return copy;
}

}  // namespace whywait::analysis
