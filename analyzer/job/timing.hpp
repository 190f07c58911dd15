#pragma once

#include "analyzer/job/job.hpp"

namespace whywait::job {

/// How long a run took without the tracer's cost, going by its slowest member: all that a baseline needs.
struct Timing {
  std::string gpu;  // The models used; empty if the trace does not tell.
  model::Source source = model::Source::Native;
  std::string iteration;         // The range that marks them; empty if they were found from the launches.
  std::uint64_t iterations = 0;  // 0 unless they fill the steady part.
  double iteration_ns = 0;
  double steady_ns = 0;
  std::uint64_t kernels = 0;
  double noise = 0;  // How far another run of the same program may lie from this one, as a share.
};

Timing time_job(const Job& job);

enum class Change : std::uint8_t { None, Faster, Slower };

struct TimeChange {
  std::string unit;  // "step", "iteration", or empty if the steady parts are compared whole.
  double before_ns = 0, after_ns = 0;
  double noise_ns = 0;  // Of the difference.
  Change change = Change::None;
  std::string caveat;  // Why the two may not compare; may be empty.
};

/// `noise`, a share of the time before, takes the place of the estimate.
TimeChange compare_times(const Timing& before, const Timing& after, std::optional<double> noise = std::nullopt);

/// "whywait", "nsys" or "kineto".
std::string_view source_key(model::Source source);
std::optional<model::Source> source_from_key(std::string_view key);

}  // namespace whywait::job
