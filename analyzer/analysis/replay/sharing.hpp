#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// GPU work that is running.
struct Tenant {
  WorkId work = kNone;
  bool in_last_wave = false;
  double speed = 1;  // Against having the GPU to itself.
  double remaining = 0;
};

/// The priority that the hardware goes by.
inline int priority_of(const Program& program, WorkId work) {
  return program.gpu_of(program.works[work]).priority_helps ? program.streams[program.works[work].stream].priority : 0;
}

inline bool has_one_phase(const GpuWork& work) {
  return work.last_wave >= 1 || work.shape.slots == work.shape.last_slots;
}

/// How the work that runs on one device shares its SMs and its link.
class Sharing {
 public:
  explicit Sharing(const Program& program) : program_(program) {}

  /// In the order in which they get SMs: by priority, then by arrival.
  std::vector<Tenant> tenants;

  void add(Tenant tenant);
  void set_speeds();
  /// The first tenant that leaves no room for `work`, of those with at least this priority; or none.
  const Tenant* obstacle(WorkId work, int priority) const;

 private:
  double slots_of(const Tenant& tenant) const;
  /// Sets the speeds of the work in these SMs, as far as their slots and their load decide.
  void share_out(Partition partition);
  Partition partition_of(WorkId work) const { return program_.streams[program_.works[work].stream].partition; }
  Index context_of(WorkId work) const { return program_.streams[program_.works[work].stream].whole_context; }

  const Program& program_;
};

inline constexpr int kAnyPriority = std::numeric_limits<int>::max();

}  // namespace whywait::analysis
