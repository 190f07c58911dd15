#pragma once

#include <set>

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Whether the trace is a profile of one step, which stands for many that it does not show.
inline bool is_one_step(const Graph& graph, const Window& window) {
  return window.iterations.empty() && graph.process.identity.source == model::Source::Kineto;
}

/// Equal for runs of steps that one graph could stand for.
std::uint64_t signature_of(const Graph& graph, const Program& program, std::span<const StepId> steps);

/// Which operations come with the same grids and sizes in every iteration that has them. Where no loop was found,
/// they have to come with the same every time.
class Repetition {
 public:
  Repetition(const Graph& graph, const Window& window);

  bool changes(OpId op) const { return changing_.contains(kind_of(op)); }

 private:
  using Kind = std::pair<model::OpKind, model::StringId>;
  Kind kind_of(OpId op) const { return {ops_.kind[op], ops_.name[op]}; }

  const model::Operations& ops_;
  std::set<Kind> changing_;
};

}  // namespace whywait::analysis
