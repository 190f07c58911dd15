// Native threads for the sampler to look at: standin_threads SCENARIO. Each goes on until it is sent a line.

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "tests/standin/standin.hpp"

namespace {

constexpr int kWaitMilliseconds = 20;
constexpr timespec kWait{0, kWaitMilliseconds * 1'000'000L};

std::atomic<bool> done{false};
std::atomic<int> disturbances{0};
std::vector<std::thread> threads;

void repeat(const char* name, const std::function<void()>& work, bool uses_cuda = true) {
  threads.emplace_back([=] {
    if (uses_cuda) standin_launch(name, 0, 1);
    std::printf("%s %ld\n", name, syscall(SYS_gettid));
    std::fflush(stdout);
    while (!done) work();
  });
}

/// `times_out` makes a blocking call, and says whether that ended as it does when nothing happens.
void repeat_waiting(const char* name, const std::function<bool()>& times_out) {
  repeat(name, [=] {
    const auto start = std::chrono::steady_clock::now();
    if (!times_out() || std::chrono::steady_clock::now() - start < std::chrono::milliseconds(kWaitMilliseconds))
      ++disturbances;
  });
}

long times_slept() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

void block() {
  repeat_waiting("sleeper", [] { return nanosleep(&kWait, nullptr) == 0; });
  repeat_waiting("poller", [file = epoll_create1(0)] {
    epoll_event event{};
    return epoll_wait(file, &event, 1, kWaitMilliseconds) == 0;
  });
  repeat_waiting("listener", [] {
    sigset_t all;
    sigfillset(&all);
    return sigtimedwait(&all, nullptr, &kWait) == -1 && errno == EAGAIN;
  });
  const auto doze = [] { poll(nullptr, 0, kWaitMilliseconds); };
  repeat("bystander", doze, false);
}

/// A thread for each of the C library's sleeps, and one that is cancelled in its sleep.
void sleep_in_every_way() {
  repeat("sleep", [] { disturbances += sleep(1) != 0; });
  repeat("usleep", [] { disturbances += usleep(kWaitMilliseconds * 1000) != 0; });
  repeat("nanosleep", [] { disturbances += nanosleep(&kWait, nullptr) != 0; });
  repeat("clock_nanosleep", [] { disturbances += clock_nanosleep(CLOCK_MONOTONIC, 0, &kWait, nullptr) != 0; });
  constexpr timespec kImpossible{0, -1};
  disturbances += nanosleep(&kImpossible, nullptr) != -1 || errno != EINVAL;
  std::thread cancelled([] { disturbances += 1 + sleep(100); });
  pthread_cancel(cancelled.native_handle());
  cancelled.join();
}

void come_and_go() {
  repeat("starter", [] {
    std::thread([] {
      standin_launch("brief", 0, 1);
      usleep(8000);
    }).join();
  });
  repeat("forker", [] {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) ++disturbances;
  });
}

}  // namespace

int main(int, char** argv) {
  standin_init();
  if (argv[1] == std::string("block")) block();
  if (argv[1] == std::string("churn")) come_and_go();
  if (argv[1] == std::string("sleep")) sleep_in_every_way();
  const long before = times_slept();
  std::getchar();
  const long wakings = times_slept() - before;
  done = true;
  for (std::thread& thread : threads) thread.join();
  std::printf("%d %ld\n", disturbances.load(), wakings);
}
