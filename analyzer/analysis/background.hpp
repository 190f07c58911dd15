#pragma once

#include <future>

namespace whywait::analysis {

/// Runs `work` on a thread of its own, or where none can be started, once its result is asked for. It may only read
/// what other threads use, and never applies a fix: some of those remember their first choice.
template <typename Work>
auto in_background(Work work) {
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

}  // namespace whywait::analysis
