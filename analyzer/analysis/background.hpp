#pragma once

#include <future>

#include "analyzer/model/side_by_side.hpp"

namespace whywait::analysis {

/// Runs `work` on a thread of its own. If it goes through few `steps`, or no thread can be had, it runs only once its
/// result is asked for. It may only read what other threads use, and never applies a fix: some of those remember their
/// first choice.
template <typename Work>
auto in_background(std::size_t steps, Work work) {
  constexpr std::size_t kStepsWorthAThread = 4'000;
  const bool at_once = steps >= kStepsWorthAThread && model::usable_cores() > 1;
  return at_once ? model::start_or_defer(std::move(work)) : std::async(std::launch::deferred, std::move(work));
}

/// Gives both results, the first from the background.
template <typename First, typename Second>
auto both(std::size_t steps, First first, Second second) {
  auto other = in_background(steps, std::move(first));
  auto own = second();
  return std::pair(other.get(), std::move(own));
}

}  // namespace whywait::analysis
