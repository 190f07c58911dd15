#pragma once

#include "analyzer/analysis/result/result.hpp"

namespace whywait::job {

/// How long an iteration takes, without the tracer's cost.
struct Pace {
  double iteration_ns = 0;  // The mean, with `gap_ns` if `with_gaps`.
  /// The standard deviation among stretches of the run, as a share. Unknown with too few iterations.
  std::optional<double> spread;
  double median_ns = 0;  // Of those stretches' means: what format 1 calls the iteration's time.
  double gap_ns = 0;     // The mean time between two steps.
  bool with_gaps = true;
  double idle_ns = 0;                 // In all, between the iterations.
  std::uint64_t warm_up = 0;          // The iterations that count as start-up.
  std::vector<double> slow_start_ns;  // The last of those, which are slow though they load and allocate nothing.
};

std::optional<Pace> measure_pace(const analysis::Result& result);

}  // namespace whywait::job
