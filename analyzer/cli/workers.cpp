#include "analyzer/cli/workers.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <numeric>
#include <thread>

#include "analyzer/cli/terminal.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"
#include "trace/processes.hpp"

namespace whywait::cli {
namespace {

class Pool {
 public:
  Pool(const std::vector<Task>& tasks, std::uint64_t allowance)
      : tasks_(tasks), allowance_(allowance), done_(tasks.size()) {}

  void serve(const std::function<void(std::size_t, const TaskProgress&)>& work) {
    while (const auto task = take()) {
      std::exception_ptr failure;
      try {
        work(*task, [&](const char* doing, double share) { note(*task, doing, share); });
      } catch (...) {
        failure = std::current_exception();
      }
      // Each thread's arena would otherwise keep the peak of its largest trace.
      if (tasks_.size() > 1) malloc_trim(0);
      finish(*task, failure);
    }
  }

  /// The analysis cannot say how far it is, so a thread of its own keeps the line alive.
  void show_progress() {
    ProgressLine line;
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return exhausted() && running_ == 0; })) {
      const std::string& name = tasks_[latest_].name;
      const std::string of_all = tasks_.size() > 1 ? format("({} of {}) ", latest_ + 1, tasks_.size()) : "";
      line.show(format("{}{} {}", of_all, doing_, name.substr(name.rfind('/') + 1)),
                std::accumulate(done_.begin(), done_.end(), 0.0) / static_cast<double>(done_.size()));
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool exhausted() const { return next_ == tasks_.size() || failure_; }

  std::optional<std::size_t> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return exhausted() || running_ == 0 || used_ + tasks_[next_].memory_bytes <= allowance_; });
    if (exhausted()) return std::nullopt;
    ++running_;
    used_ += tasks_[next_].memory_bytes;
    return next_++;
  }

  void note(std::size_t task, const char* doing, double share) {
    const std::lock_guard lock(mutex_);
    latest_ = task;
    doing_ = doing;
    done_[task] = share;
  }

  void finish(std::size_t task, const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    --running_;
    used_ -= tasks_[task].memory_bytes;
    done_[task] = 1;
    if (!failure_) failure_ = failure;
    changed_.notify_all();
  }

  const std::vector<Task>& tasks_;
  std::uint64_t allowance_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0, running_ = 0, latest_ = 0;
  std::uint64_t used_ = 0;
  std::vector<double> done_;
  const char* doing_ = "reading";
  std::exception_ptr failure_;
};

}  // namespace

std::uint64_t memory_allowance() {
  std::uint64_t memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    const std::uint64_t limit = std::strtoull(trace::read_small_file(file).c_str(), nullptr, 10);
    if (limit > 0) memory = std::min(memory, limit);
  }
  return std::min(memory / 4, std::uint64_t{2} << 30);
}

void run_tasks(const std::vector<Task>& tasks, unsigned workers, std::uint64_t allowance,
               const std::function<void(std::size_t, const TaskProgress&)>& work) {
  if (tasks.empty()) return;
  // If another allocator is preloaded, the first trim sets up glibc's, which crashes if two threads do it at once.
  if (tasks.size() > 1) malloc_trim(0);
  Pool pool(tasks, allowance);
  {
    std::vector<std::jthread> threads;
    const std::size_t wanted = std::min<std::size_t>(workers == 0 ? model::usable_cores() : workers, tasks.size());
    try {
      while (threads.size() + 1 < wanted) threads.emplace_back([&] { pool.serve(work); });
      if (isatty(STDERR_FILENO) != 0) threads.emplace_back([&] { pool.show_progress(); });
    } catch (const std::system_error&) {
      // A login node may allow few threads. Those that did start do all the work.
    }
    pool.serve(work);
  }
  pool.rethrow();
}

}  // namespace whywait::cli
