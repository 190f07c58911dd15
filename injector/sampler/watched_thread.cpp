#include "injector/sampler/watched_thread.hpp"

#include <array>
#include <cerrno>

#include "injector/host/clock.hpp"

namespace whywait::injector::sampler {

WatchedThread::WatchedThread(std::uint32_t tid)
    : tid_(tid), system_call_(thread_path(tid, "syscall")), status_(thread_path(tid, "stat")) {}

std::optional<std::int64_t> WatchedThread::cpu_time() const {
  // The kernel's name for a thread's clock. pthread_getcpuclockid would need a pthread_t that is known to be alive.
  const auto clock = static_cast<clockid_t>(~tid_ << 3 | 6);
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * kSecond + time.tv_nsec;
}

std::optional<Activity> WatchedThread::activity() {
  std::array<char, 256> buffer{};
  if (!is_veiled_) {
    if (const std::string_view text = system_call_.read(buffer); !text.empty()) return parse_activity(text);
    const bool refused = is_refusal(errno);
    system_call_.close();  // Its tid may go to a new thread.
    // A thread that is ending loses its private files too.
    if (!refused || !ProcFile("/proc/thread-self/syscall").read(buffer).empty()) return std::nullopt;
  }
  std::string_view status = status_.read(buffer);
  if (status.empty()) {
    status_.close();
    return std::nullopt;
  }
  is_veiled_ = true;
  status.remove_prefix(status.rfind(')') + 1);
  return Activity{.state = take_word(status) == "R" ? trace::HostState::Running : trace::HostState::Blocked};
}

void WatchedThread::close_files() {
  system_call_.close();
  status_.close();
}

}  // namespace whywait::injector::sampler
