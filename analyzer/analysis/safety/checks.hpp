#pragma once

#include "analyzer/analysis/safety/happens_before.hpp"
#include "analyzer/analysis/safety/judgement.hpp"

/// The parts of Validator::compare.
namespace whywait::analysis {

struct Edited {
  const Graph& graph;
  const Program &before, &after;

  bool survives(StepId id) const { return touches_data(before.steps[id]) && touches_data(after.steps[id]); }
  StepName name(StepId id, const model::Use* use = nullptr) const {
    return id == kNone ? StepName{} : name_step(before, id, use);
  }
  /// Those of the edited program, read when they are first asked for.
  const Touches& touches() const { return read ? *read : read.emplace(graph, after); }

  mutable std::optional<Touches> read;
};

/// Whether each step gets the data that it did, whatever the order.
void check_data(const Edited& edited, Judgement& out);

/// What the pairs that `was` orders and `is` does not have in common. An allocator's own queries keep a block from
/// being handed out too soon, so that is judged only `with_reuse`, where the two orders count those.
void check_sharing(const Edited& edited, const HappensBefore& was, const HappensBefore& is, bool with_reuse,
                   Judgement& out);

}  // namespace whywait::analysis
