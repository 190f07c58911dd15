#pragma once

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The program's main loop: when each iteration's calls were made, without the pause before its first.
struct Loop {
  std::string name;
  std::vector<Interval> issues;
};

/// Finds the repeating sequence of launches. A range that marks it, or a loop around it, gives the boundaries.
Loop find_loop(const Graph& graph);

/// The outermost instances of a range on the thread that has most of them.
std::vector<Interval> instances_on_main_thread(const model::Process& process, model::StringId name);

}  // namespace whywait::analysis
