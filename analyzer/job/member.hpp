#pragma once

#include <set>

#include "analyzer/job/pace.hpp"

namespace whywait::job {

using model::Interval;
using model::Time;

/// One process's part in a kind of collective: the NCCL kernels of one name and stream, or one line's MPI calls.
struct Series {
  std::string name;
  std::string where;          // The source line of MPI calls; may be empty.
  std::optional<int> device;  // The CUDA ordinal, for kernels.
  int lane = 0;               // Which of the device's streams with this kernel, in order of creation.
  std::uint64_t in_trace = 0;
  std::uint64_t count = 0;  // In the steady part, as is the total.
  Time total_ns = 0;
  /// The first of those in the steady part, and how many came before them in the trace.
  std::vector<Interval> calls;
  std::uint64_t first = 0;

  // Known once its calls are matched with those of its peers.
  std::optional<Time> waiting_ns;
  std::uint64_t matched = 0;
  std::uint64_t came_last = 0;
};

/// What is kept of one process once its tables are gone.
struct Member {
  analysis::Result result;
  std::vector<Series> communication;
  std::optional<Pace> pace;
  Time pauses_ns = 0;  // Idle periods between iterations.
  /// Every place in the whole trace, start-up included, whose kind of call can block.
  std::vector<analysis::Place> possible_blockers;
  bool shares_file = false;  // With other processes, so that only its pid tells it from them.
  /// Its JSON, if it was read from a saved result. Then `result` holds only what jobs, diffs and checks use.
  std::string saved;
};

Member make_member(const model::Process& process, analysis::Result result);

/// "rank 3", else "pid 4312", else the file's name.
std::string member_name(const Member& member);

/// The name of each model of GPU that they use; an empty one where a trace does not tell.
std::set<std::string> gpu_models(const std::vector<Member>& members);

/// How many of its phases can be judged, and which is.
int count_phases(const analysis::Result& result);
int judged_phase(const analysis::Result& result);

/// The share of the steady part in which the device ran no kernel for this cause.
double stall_share(const Member& member, const analysis::DeviceResult& device, analysis::Cause cause);
/// The share of the steady part in which it ran compute kernels.
double kernel_share(const Member& member, const analysis::DeviceResult& device);
/// The share of the steady part spent in MPI calls and in collectives on this device, or on an average one.
double communication_share(const Member& member, std::optional<int> device = std::nullopt);
/// The part of that spent waiting for late peers; unknown if none of it was matched.
std::optional<double> waiting_share(const Member& member, std::optional<int> device = std::nullopt);

}  // namespace whywait::job
