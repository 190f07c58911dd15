#pragma once

#include <cstdint>
#include <vector>

#include "injector/events/buffers.hpp"

namespace whywait::injector {

/// Tells a hung GPU from a busy one. CUPTI withholds a whole buffer while one record in it is unfinished, so both
/// deliver nothing; but on a busy one it goes on filling in the times of the records that it holds.
class Silence {
 public:
  Silence(Buffers& buffers, std::int64_t timeout) : buffers_(buffers), timeout_(timeout) {}

  /// Call after each ordinary flush, with the time at which work was last issued or delivered (steady clock).
  /// Returns true once for each silence that has lasted for the timeout.
  bool has_lasted(std::int64_t last_work);

 private:
  Buffers& buffers_;
  const std::int64_t timeout_;
  std::int64_t last_work_ = 0;
  std::int64_t since_ = 0;  // 0 until `held_` has been taken.
  std::vector<Buffers::Glimpse> held_;
  bool reported_ = false;
};

}  // namespace whywait::injector
