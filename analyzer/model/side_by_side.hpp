#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <initializer_list>
#include <memory>

namespace whywait::model {

/// With fewer records to go through, a second thread saves next to nothing.
inline constexpr std::size_t kRecordsForTwoThreads = 1 << 14;

/// Runs tasks of which none writes what another uses. Two threads take them in order, so the longest should come first.
/// The caller runs them alone if `records` are few, or if other such calls have the cores, as when a job's ranks are
/// analysed at once. Throws what the first task in the list to fail threw.
void side_by_side(std::size_t records, std::initializer_list<std::function<void()>> tasks);

/// Runs `work` on a thread of its own or, where none can be started, once its result is asked for.
template <typename Work>
auto start_or_defer(Work work) {
  // libstdc++ moves a temporary into the thread that fails to start, and then defers what is left of it.
  const auto copyable = [held = std::make_shared<Work>(std::move(work))] { return (*held)(); };
  return std::async(std::launch::async | std::launch::deferred, copyable);
}

/// How many the process may run on.
unsigned usable_cores();

}  // namespace whywait::model
