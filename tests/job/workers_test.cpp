#include "analyzer/cli/workers.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

namespace whywait::cli {
namespace {

TEST(Workers, RunAtOnceWhatFitsTheAllowanceAndNoMore) {
  std::vector<Task> tasks(30, {"rank", 40});
  tasks[10].memory_bytes = 500;
  std::atomic<std::uint64_t> used = 0, done = 0;
  std::latch first_two(2);
  run_tasks(tasks, 8, 100, [&](std::size_t task, const TaskProgress&) {
    const std::uint64_t now = used += tasks[task].memory_bytes;
    EXPECT_LE(now, task == 10 ? 500 : 80);
    if (task < 2) first_two.arrive_and_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    used -= tasks[task].memory_bytes;
    ++done;
  });
  EXPECT_EQ(done, tasks.size());
}

/// Where another allocator serves malloc, as under a sanitizer, the workers are the first to touch glibc's own.
TEST(Workers, SurviveFinishingTheirFirstTasksAtOnce) {
  const auto finish_together = [] {
    std::atomic<int> arrived = 0;
    run_tasks(std::vector<Task>(2), 2, 100, [&](std::size_t, const TaskProgress&) {
      ++arrived;
      while (arrived < 2) std::this_thread::yield();
    });
    _exit(0);
  };
  for (int process = 0; process < 200; ++process) ASSERT_EXIT(finish_together(), ::testing::ExitedWithCode(0), "");
}

TEST(Workers, PassOnAnException) {
  const auto work = [](std::size_t task, const TaskProgress&) {
    if (task == 3) throw std::bad_alloc();
  };
  EXPECT_THROW(run_tasks(std::vector<Task>(9), 4, 100, work), std::bad_alloc);
}

}  // namespace
}  // namespace whywait::cli
