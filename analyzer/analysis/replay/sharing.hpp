#pragma once

#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// An operation that is running.
struct Tenant {
  Index op = kNone;
  bool in_last_wave = false;
  double speed = 1;  // Of its work, against having the GPU to itself.
  double remaining = 0;
};

/// How the operations that run on one device share its SMs and its link.
class Sharing {
 public:
  explicit Sharing(const Scene& scene) : scene_(scene) {}

  /// In the order in which they get SMs: by priority, then by arrival.
  std::vector<Tenant> tenants;

  void add(Tenant tenant);
  void set_speeds();
  /// The first tenant that leaves no room for `op`, of those with at least this priority; or none.
  const Tenant* obstacle(Index op, int priority) const;

 private:
  double slots_of(const Tenant& tenant) const;

  const Scene& scene_;
};

inline constexpr int kAnyPriority = std::numeric_limits<int>::max();

}  // namespace whywait::analysis
