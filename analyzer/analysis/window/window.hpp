#pragma once

#include "analyzer/analysis/graph/graph.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/result/result.hpp"

namespace whywait::analysis {

/// The calls made in one interval, and the GPU work that they issued.
struct Stretch {
  Interval issue;
  Interval span;  // From when the stretch before it had ended, until its own work has.
};

struct Window {
  IntervalSet all;
  Interval startup;  // At the front of `all`, or before it with a range.
  std::optional<std::uint64_t> range_count;
  std::vector<Phase> phases;        // None with a range.
  std::vector<Stretch> steady;      // What is replayed, in order: no start-up and no idle periods.
  std::vector<Stretch> iterations;  // Those of `steady` that are iterations.
  std::string iteration_name;
  bool iterations_fill = false;
  Rhythm rhythm;
  Table<CallId, bool> closing;  // A wait that closes an iteration, or the program's last.

  IntervalSet steady_part() const;
  /// The steady part with its idle periods: all but start-up and what follows the loop.
  IntervalSet main_part() const { return intersect(all, IntervalSet({steady_part().hull()})); }
};

/// Throws InputError if there is no such range or phase, or no GPU work in the range.
Window choose_window(const Graph& graph, const Scope& scope);

}  // namespace whywait::analysis
