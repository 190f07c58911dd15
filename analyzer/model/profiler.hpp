#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/basics.hpp"
#include "analyzer/model/ids.hpp"

namespace whywait::model {

/// The events of one kind that the PyTorch profiler timed on the host. Each cost its thread some time.
struct ProfilerEvents {
  Table<ThreadId, std::vector<Time>> starts;  // Sorted. It has no rows if there are no events.
  /// The median time from one's start to that of its first child, plus that from the last child's end to its own. This
  /// holds the profiler's work for one event, and little else. Unknown if few are nested, or times are too coarse.
  std::optional<Time> nesting_ns;
};

/// What the PyTorch profiler did on the host. Empty for other sources.
struct Profiler {
  ProfilerEvents operators, python_calls;
  /// Its calls of `step()`, in order and apart. The events inside them are left out above.
  std::vector<Interval> steps;
  ThreadId stepping_thread = kNone;
};

}  // namespace whywait::model
