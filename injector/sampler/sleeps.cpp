#include "injector/sampler/sleeps.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <ctime>

namespace whywait::injector::sampler {
namespace {

/// Threads that share one take it from each other, and lose only their line.
struct Sleeper {
  std::atomic<std::uint32_t> tid{0};
  std::atomic<std::uintptr_t> caller{0};
};
std::array<Sleeper, 251> sleepers;

/// It may run in a signal handler, or be cancelled, so it takes no lock and has nothing to clean up.
template <auto Sleep, typename... Arguments>
auto sleep_for_caller(Arguments... arguments) {
  const auto tid = static_cast<std::uint32_t>(syscall(SYS_gettid));
  Sleeper& sleeper = sleepers[tid % sleepers.size()];
  sleeper.tid = 0;
  sleeper.caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  sleeper.tid = tid;
  const auto result = Sleep(arguments...);
  std::uint32_t own = tid;
  sleeper.tid.compare_exchange_strong(own, 0);
  return result;
}

}  // namespace

std::vector<imports::Redirect> watch_sleeps() {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  return {
      {"sleep", address(sleep_for_caller<sleep, unsigned>)},
      {"usleep", address(sleep_for_caller<usleep, useconds_t>)},
      {"nanosleep", address(sleep_for_caller<nanosleep, const timespec*, timespec*>)},
      {"clock_nanosleep", address(sleep_for_caller<clock_nanosleep, clockid_t, int, const timespec*, timespec*>)},
  };
}

std::uintptr_t caller_of_sleep(std::uint32_t tid) {
  const Sleeper& sleeper = sleepers[tid % sleepers.size()];
  const std::uintptr_t caller = sleeper.caller;
  return sleeper.tid == tid && sleeper.caller == caller ? caller : 0;
}

}  // namespace whywait::injector::sampler
