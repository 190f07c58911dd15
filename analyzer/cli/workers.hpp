#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace whywait::cli {

struct Task {
  std::string name;
  std::uint64_t memory_bytes = 0;  // An estimate of its peak.
};

/// Tells what a task is doing, and what share of it is done. `doing` must be a literal.
using TaskProgress = std::function<void(const char* doing, double share)>;

/// What tasks may take together: 2 GiB, or a quarter of the memory that this process may use if that is less.
std::uint64_t memory_allowance();

/// Runs the tasks in order on up to `workers` threads (0 for one per core), starting one only while the estimates of
/// those running fit the allowance; a task that exceeds it runs alone. Shows progress on a terminal. Once all have
/// stopped, rethrows the first exception.
void run_tasks(const std::vector<Task>& tasks, unsigned workers, std::uint64_t allowance,
               const std::function<void(std::size_t task, const TaskProgress&)>& work);

}  // namespace whywait::cli
