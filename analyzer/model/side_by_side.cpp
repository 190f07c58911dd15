#include "analyzer/model/side_by_side.hpp"

#include <sched.h>

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace whywait::model {
namespace {

std::atomic<unsigned> threads_in_tasks = 0;

}  // namespace

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

void side_by_side(std::size_t records, std::initializer_list<std::function<void()>> tasks) {
  std::vector<std::exception_ptr> failures(tasks.size());
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    ++threads_in_tasks;
    for (std::size_t task = next++; task < tasks.size(); task = next++) {
      try {
        tasks.begin()[task]();
      } catch (...) {
        failures[task] = std::current_exception();
        next = tasks.size();
      }
    }
    --threads_in_tasks;
  };
  {
    std::jthread second;
    try {
      if (records >= kRecordsForTwoThreads && threads_in_tasks + 2 <= usable_cores()) second = std::jthread(serve);
    } catch (const std::system_error&) {
      // A login node may allow few threads. The caller then does all the work.
    }
    serve();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace whywait::model
