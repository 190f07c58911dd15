#pragma once

#include <cstdint>
#include <ctime>

namespace whywait::injector {

inline constexpr std::int64_t kMillisecond = 1'000'000;
inline constexpr std::int64_t kSecond = 1'000'000'000;

inline std::int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

/// The clock of everything recorded, since it is CUPTI's.
inline std::int64_t now() { return read_clock(CLOCK_REALTIME); }

/// The clock of deadlines.
inline std::int64_t steady_now() { return read_clock(CLOCK_MONOTONIC); }

/// Safe in a signal handler.
inline void nap(std::int64_t nanoseconds) {
  const timespec length{nanoseconds / kSecond, nanoseconds % kSecond};
  nanosleep(&length, nullptr);
}

}  // namespace whywait::injector
