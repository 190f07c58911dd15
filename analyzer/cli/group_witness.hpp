#pragma once

#include <sys/types.h>

namespace whywait::cli {

/// An idle child that tells a signal sent to this process alone from one sent to its whole group or job, as Slurm,
/// mpirun and timeout do. Nothing in the signal itself says which it was.
class GroupWitness {
 public:
  /// The signals to be asked about must already be blocked.
  GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  ~GroupWitness();

  /// Ask once for each signal received. False if there is no telling.
  bool also_received(int signal) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace whywait::cli
