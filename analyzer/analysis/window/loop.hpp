#pragma once

#include <set>

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// The program's main loop: when each iteration's calls were made, without the pause before its first.
struct Loop {
  std::string name;
  std::vector<Interval> issues;
};

struct LoopSearch {
  Interval within{-model::kMaxTime, model::kMaxTime};
  std::size_t fewest = 3;  // Repetitions of a sequence of launches.
  std::size_t fewest_without_sync = 32;
  bool first_format = false;  // Any range may mark it, and a thread that only copies may drive it.
};

/// Finds the repeating sequence of launches. A range that marks it, or a loop around it, gives the boundaries.
Loop find_loop(const Graph& graph, const LoopSearch& search = {});

/// The kinds of launch, copy and wait that are made in `issue`, each as a hash.
std::set<std::uint64_t> kinds_of_step(const Graph& graph, Interval issue);

/// A sync, a poll that succeeds or a blocking copy: what the program has asked to wait in.
bool waits_on_purpose(const Graph& graph, CallId call);

/// The outermost instances of a range on the thread that has most of them.
std::vector<Interval> instances_on_main_thread(const model::Process& process, model::StringId name);

}  // namespace whywait::analysis
