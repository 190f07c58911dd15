#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

/// The time from the end of one iteration's work to the next one's first call.
struct Pause {
  Time length = 0;    // As far as it was recorded.
  bool idle = false;  // The program had nothing to do, or was not recorded. Any other pause is part of its step.
  bool once = false;  // It is idle, but no habit of the program's.
};

/// One for each of `issues`; the first is empty. Clears Rhythm::gaps_count for a program that waits for requests.
std::vector<Pause> find_pauses(const Graph& graph, const std::vector<Interval>& issues, const IntervalSet& recorded,
                               Rhythm& rhythm);

/// How many iterations come before a single long break in the first third, as between a warm-up and a timed loop.
std::size_t count_before_break(std::span<const Pause> pauses);

}  // namespace whywait::analysis
