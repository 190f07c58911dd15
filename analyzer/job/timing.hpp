#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// How much the steady part does.
struct Work {
  double kernels = 0;
  double threads = 0;  // That those kernels launch.
  double bytes = 0;    // Uploaded and downloaded.
};

/// How long a run took without the tracer's cost, going by its slowest member: all that a baseline needs.
struct Timing {
  std::string gpu;  // The models used; empty if the trace does not tell.
  model::Source source = model::Source::Native;
  std::string iteration;         // The range that marks them; empty if they were found from the launches.
  std::uint64_t iterations = 0;  // 0 unless they fill the steady part.
  Pace pace;
  double steady_ns = 0;
  std::uint64_t kernels = 0;  // In the whole window.
  double noise = 0;           // How far another run of the same program may lie from this one, as a share.

  /// Stored in format 1: it has a median for a mean, and none of what follows.
  bool first_format = false;
  Work work;
  int phase = 0, phases = 0;              // The one that is judged, of those that could be.
  double other_phases_ns = 0;             // Those others, and what lies between passes.
  bool with_other_phases = true;          // False if the user chose the phase.
  double outside_ns = 0;                  // The window less the steady part.
  std::vector<std::string> failed_calls;  // The APIs that returned an error.
};

Timing time_job(const Job& job);

enum class Change : std::uint8_t { None, Faster, Slower };

struct TimeChange {
  std::string unit;  // "step", "iteration", or empty if the steady parts are compared whole.
  double before_ns = 0, after_ns = 0;
  double noise_ns = 0;  // Of the difference.
  Change change = Change::None;
  std::string caveat;      // Why the two may not compare; may be empty.
  bool comparable = true;  // False if a slowdown could hide in how the two were cut.
};

/// `before` alone decides what counts and how much is noise, so that no run can widen its own margin. `noise`, a share
/// of the time before, takes the place of the estimate.
TimeChange compare_times(const Timing& before, const Timing& after, std::optional<double> noise = std::nullopt);

/// A phrase for each way in which the second run does other work than the first.
std::vector<std::string> compare_work(const Timing& before, const Timing& after, const TimeChange& time);

/// A sentence if the time between iterations that is not compared has grown much; else empty.
std::string compare_idle_time(const Timing& before, const Timing& after);

/// "whywait", "nsys" or "kineto".
std::string_view source_key(model::Source source);
std::optional<model::Source> source_from_key(std::string_view key);

}  // namespace whywait::job
