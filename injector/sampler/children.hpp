#pragma once

#include <set>
#include <vector>

#include "injector/sampler/roster.hpp"

namespace whywait::injector::sampler {

/// The processes that the sampled threads have started.
class Children {
 public:
  /// Adds each of them, if it is time to.
  void survey(const Roster& roster, std::vector<Child>& children);

 private:
  void discover(std::uint32_t tid);

  std::set<int> pids_;
  std::int64_t last_survey_ = 0;  // On the steady clock.
};

}  // namespace whywait::injector::sampler
