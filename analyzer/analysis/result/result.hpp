#pragma once

#include "analyzer/analysis/result/device.hpp"
#include "analyzer/analysis/result/finding.hpp"

namespace whywait::analysis {

struct Iterations {
  std::string name;             // Of the range that marks them; empty if they were found from the launches.
  std::vector<Interval> spans;  // Those after start-up, in order and without the idle time between them.
  Time median_ns = 0;
  Time worst_ns = 0;
  std::uint64_t slow_count = 0;
  std::vector<Statement> slow;  // Why the slow ones were slow.
  bool fill_window = false;  // Whether they are all of the steady part, so that a gain per iteration means something.
};

struct ReplayQuality {
  double error = 0, start_error_p95 = 0, anchored = 0;  // Shares of the window.
  double sampled = 1;                                   // The share of the steady part that was replayed.
  std::optional<double> held_out_error;                 // On iterations that the replay was not calibrated on.
};

/// A place whose calls wait for the GPU, or would if it were busy, whatever that costs.
struct BlockingSite {
  Place place;
  Cause cause = Cause::HostSync;
  Time blocked_ns = 0;
};

/// A short stretch of the trace, cut into columns for a terminal.
struct Sketch {
  enum class Cell : std::uint8_t {
    Idle,
    Kernel,
    Collective,
    Upload,
    Download,
    OtherCopy,
    Held,
    Calling,
    Blocked,
    Sparse
  };
  static constexpr std::size_t kCells = 10;
  struct Lane {
    std::string label;
    std::vector<Cell> cells;
  };
  static constexpr std::size_t kColumns = 60;
  Interval span;
  std::string what;  // "a median iteration"
  std::vector<Lane> lanes;
  std::size_t lanes_left_out = 0;
};

/// All that is concluded about one process. It is small, and outlives the process's tables.
struct Result {
  model::Identity identity;
  std::optional<std::int64_t> origin_ns;
  bool complete = true;
  std::uint64_t lost_records = 0;
  std::vector<std::string> warnings;  // What is missing from the trace or wrong with it: shown first.
  std::vector<std::string> limits;    // Which conclusions are weaker than usual, and why: shown last.

  std::string range;             // The argument of --range.
  std::vector<Interval> window;  // Disjoint and in order.
  Time window_ns = 0;
  Time startup_ns = 0;  // Inside the window by default, outside it with --range.
  Time idle_ns = 0;     // Long pauses between iterations, and what follows the loop.
  Time steady_ns = 0;   // The window less those two: the part that fixes are scored on.
  std::optional<std::uint64_t> range_count;
  std::optional<Iterations> iterations;

  Time untraced_ns = 0;
  Time untraced_steady_ns = 0;
  bool untraced_trusted = true;
  bool tracer_cost_measured = false;  // On the machine that made the trace, rather than a usual figure.
  ReplayQuality replay;

  std::vector<DeviceResult> devices;
  std::vector<Finding> findings;
  std::vector<Dismissed> dismissed;
  Time best_ns = 0;
  Time best_conditional_ns = 0;  // After the conditional fixes too.
  Verdict verdict;
  std::vector<BlockingSite> blocking_sites;  // In the window after start-up, costliest first.
  Sketch sketch;
};

/// The steady part, untraced, if the whole untraced window took `window_ns`; per iteration where they fill it.
inline double per_iteration(const Result& result, Time window_ns) {
  const auto steady = static_cast<double>(window_ns - (result.untraced_ns - result.untraced_steady_ns));
  return result.iterations && result.iterations->fill_window ? steady / result.iterations->spans.size() : steady;
}

}  // namespace whywait::analysis
