#pragma once

#include "analyzer/analysis/result/device.hpp"
#include "analyzer/analysis/result/host_time.hpp"
#include "analyzer/analysis/result/outline.hpp"
#include "analyzer/analysis/result/verdict.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {

/// Which part of a trace is judged.
struct Scope {
  std::string range;          // Empty for the whole trace.
  int phase = 0;              // Without a range: its number, or 0 for the one that holds most of the work.
  bool first_format = false;  // Without a range: the part that a stored baseline of format 1 describes.
  bool alone = false;         // It is neither replayed with peers nor saved, and so needs no outlines.
};

/// A part of the program's life.
struct Phase {
  enum class Kind : std::uint8_t { StartUp, Loop, Pipeline, Pass, Between, Results };
  Kind kind = Kind::Pass;
  int number = 0;  // From 1, for a loop, pipeline or pass: those can be judged.
  bool judged = false;
  std::string range;   // The user's own name for it, or for its iterations; may be empty.
  std::string kernel;  // The one that runs longest in it; may be empty.
  std::uint64_t rounds = 0;
  Interval when;
};

/// What lies before and between the iterations, as traced.
struct Rhythm {
  std::uint64_t warm_up = 0;  // The iterations that count as start-up.
  std::vector<Time>
      slow_start;    // The lengths of the last of those, which are slow though they load and allocate nothing.
  Time gaps_ns = 0;  // Between steps: part of the steady part, except between the instances of --range.
  Time idle_ns = 0;  // Between steps too, but with nothing to do.
  /// False for a server, and for a range that is only part of a step: its user does not wait for the gaps.
  bool gaps_count = true;
};

struct Iterations {
  std::string name;             // Of the range that marks them; empty if they were found from the launches.
  std::vector<Interval> spans;  // Those after start-up, in order and without the idle time between them.
  Time median_ns = 0;
  Time worst_ns = 0;
  std::uint64_t slow_count = 0;
  std::vector<Statement> slow;  // Why the slow ones were slow.
  Rhythm rhythm;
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

  std::vector<FailedCalls> errors;

  Scope scope;
  std::vector<Phase> phases;             // They tile the window. None with --range.
  std::vector<Interval> window, steady;  // Disjoint and in order.
  Time window_ns = 0;
  Time startup_ns = 0;  // Inside the window by default, outside it with --range.
  Time idle_ns = 0;     // Idle time between iterations, and all that follows the judged phase.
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
  Outlines outlines;
  std::optional<double> buffers_seen;  // The share of the steady part's operations whose buffers were looked at.
  std::optional<std::vector<UnorderedWrite>> unordered_writes;
  Time best_ns = 0;
  Time best_conditional_ns = 0;  // After the conditional fixes too.
  CriticalPath path;
  Time hidden_host_ns = 0;      // Of its kernels' time, that in which the path runs through the host.
  Time unseen_in_syncs_ns = 0;  // That in which a sync waits for work that is no operation.
  std::optional<std::vector<HostTime>> host_time;  // In the steady part, the largest first.
  Verdict verdict;
  std::vector<BlockingSite> blocking_sites;  // In the window after start-up, costliest first.
  Sketch sketch;
};

/// The verdict and the charts both take their percentages from here.
inline double path_share(const Result& result, Bound bound) {
  return share_of(result.path[bound].ns, result.steady_ns);
}

/// The share of the steady part in which the device runs work of this kind.
inline double busy_share(const Result& result, const DeviceResult& device, model::OpKind kind) {
  return share_of(device.steady.union_ns[kind], result.steady_ns);
}

/// The steady part, untraced, if the whole untraced window took `window_ns`; per iteration where they fill it.
inline double per_iteration(const Result& result, Time window_ns) {
  const auto steady = static_cast<double>(window_ns - (result.untraced_ns - result.untraced_steady_ns));
  return result.iterations && result.iterations->fill_window ? steady / result.iterations->spans.size() : steady;
}

}  // namespace whywait::analysis
