#pragma once

#include <cerrno>
#include <functional>
#include <mutex>

/// What it takes to live in someone else's process.
namespace whywait::injector {

/// The one instance of T. It is never destroyed, since the host's threads may use it while the process exits.
template <typename T>
T& immortal() {
  static T& instance = *new T;
  return instance;
}

/// Runs on behalf of the host, which must see neither an exception nor a changed errno.
template <typename Work>
void shielded(Work&& work) noexcept {
  const int saved = errno;
  try {
    work();
  } catch (...) {  // Only allocation throws here, and the host can go on without this record.
  }
  errno = saved;
}

/// Guards the small state that threads share. It is held only briefly, never across a call out, and is safe in forks.
std::mutex& shared_mutex();

/// Marks this process as the one that records.
void claim_process();
/// False before that, and in children, whether of fork or vfork. Safe in a signal handler.
bool is_recording_process();
/// True in a child forked after CUDA started, where nothing of the recorder may be touched.
bool is_forked_copy();

/// Starts a detached thread that receives none of the host's signals. Throws std::system_error.
void start_thread(const char* name, std::function<void()> body);

}  // namespace whywait::injector
