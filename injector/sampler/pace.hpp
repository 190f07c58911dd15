#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include "injector/host/clock.hpp"

namespace whywait::injector::sampler {

inline constexpr std::int64_t kShortestPeriod = kMillisecond;

/// How long the sampler sleeps: longer while its rounds are costly, and never evenly, lest it lock on to a loop.
class Pace {
 public:
  /// With a single CPU, all that the sampler uses is taken from the host.
  explicit Pace(int cpus) : period_per_cost_(cpus > 1 ? 10 : 60) {}

  std::int64_t period() const { return std::max(kShortestPeriod, cost_ * period_per_cost_); }

  /// Takes the CPU time of the round that has just ended.
  std::int64_t sleep_after(std::int64_t cost) {
    // Smoothed, so that how soon a thread is seen again does not depend on what it was seen doing.
    cost_ += (cost - cost_) / 64;
    return std::uniform_int_distribution<std::int64_t>(period() / 2, period() * 3 / 2)(random_) - cost_;
  }

  /// Whether rounds this far apart say nothing of the time between them.
  bool is_hole(std::int64_t interval) const { return interval > 8 * period(); }

 private:
  const std::int64_t period_per_cost_;
  std::int64_t cost_ = 0;
  std::minstd_rand random_{static_cast<std::minstd_rand::result_type>(now())};
};

}  // namespace whywait::injector::sampler
