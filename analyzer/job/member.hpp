#pragma once

#include <set>

#include "analyzer/job/communication.hpp"
#include "analyzer/job/pace.hpp"

namespace whywait::job {

/// A line of host code or a kernel that takes a process's time, to tell why it is later than its peers.
struct Occupation {
  analysis::Place place;
  std::string kernel;  // Empty for host code, which has a state.
  std::string state;
  Time ns = 0;  // In the steady part.
};

/// What replaying the ranks together has shown. Gains are shares of the job's untraced time.
struct InJob {
  struct Gain {
    double expected = 0, low = 0, high = 0;
    bool after_others = false;  // It needs the job's findings that come before it.
  };
  std::vector<std::optional<Gain>> findings;
  std::optional<double> gain_if_on_time;  // Of a straggler.
  bool bounded = false;                   // Some of the job is missing, and may leave less to gain.
  /// Of its replayed time: with each transfer as recorded, and with each as is typical of its kind.
  std::optional<double> error, error_with_typical_transfers;
};

/// What is kept of one process once its tables are gone.
struct Member {
  analysis::Result result;
  Communication communication;
  std::vector<Occupation> occupations;
  InJob in_job;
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
/// The rest of it, which is all if none was matched.
double transfer_share(const Member& member);
/// The share of the steady part spent in MPI calls, which the stalls count as host work.
double mpi_share(const Member& member);

}  // namespace whywait::job
