// Preloaded, it simulates the real-time clock of WSL at its worst: at half speed, and a minute behind once there is a
// file named set-back.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>

namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

std::int64_t real_time() {
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_REALTIME) return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  static const std::int64_t first = real_time();
  const bool set_back = access("set-back", F_OK) == 0;
  const std::int64_t shown = first + (real_time() - first) / 2 - (set_back ? 60 * kSecond : 0);
  *time = {shown / kSecond, shown % kSecond};
  return 0;
}
