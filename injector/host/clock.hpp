#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace whywait::injector {

inline constexpr std::int64_t kMillisecond = 1'000'000;
inline constexpr std::int64_t kSecond = 1'000'000'000;

inline std::int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

/// 0 while CUPTI reads the real-time clock. Under WSL, where that clock is slewed and set back, CUPTI 13 counts from
/// boot instead: this is then the Unix time of the boot, as it seemed when that was found out.
inline std::atomic<std::int64_t> boot_time{0};

/// The clock of everything recorded: Unix time, at the pace of CUPTI's clock.
inline std::int64_t now() {
  const std::int64_t boot = boot_time.load(std::memory_order_relaxed);
  return boot + read_clock(boot == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC_RAW);
}

/// Has now() go on, without a jump, by the clock that has just given this stamp.
inline void follow_clock_of(std::uint64_t stamp) {
  const std::int64_t real = read_clock(CLOCK_REALTIME), raw = read_clock(CLOCK_MONOTONIC_RAW);
  const auto distance = [&](std::int64_t time) { return std::abs(static_cast<std::int64_t>(stamp - time)); };
  if (distance(real) <= distance(raw)) {
    boot_time = 0;
  } else if (std::int64_t unknown = 0; boot_time == 0) {
    boot_time.compare_exchange_strong(unknown, real - raw);
  }
}

/// The clock of deadlines.
inline std::int64_t steady_now() { return read_clock(CLOCK_MONOTONIC); }

/// Safe in a signal handler.
inline void nap(std::int64_t nanoseconds) {
  const timespec length{nanoseconds / kSecond, nanoseconds % kSecond};
  nanosleep(&length, nullptr);
}

}  // namespace whywait::injector
