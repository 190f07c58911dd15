// The program exports these, so the recorder's SQLite calls them in place of libc's.

#include "tests/standin/disk.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <ctime>

#include "tests/standin/standin.hpp"

extern "C" long syscall(long number, ...);

namespace {

constexpr int kFromHere = 1;
constexpr int kInterrupt = 2;
constexpr int kGetLock = 5;
constexpr int kSetLockAndWait = 7;

std::atomic<bool> disk_full{false};
std::atomic<bool> disk_stalled{false};
std::atomic<bool> disk_lockless{false};
std::atomic<bool> disk_interrupted{false};

long fail_with(int error) {
  errno = error;
  return -1;
}

bool disk_takes(int file, long end) {
  if (disk_interrupted.exchange(false)) syscall(SYS_kill, syscall(SYS_getpid), kInterrupt);
  for (const timespec moment{.tv_nsec = 10'000'000}; disk_stalled;) nanosleep(&moment, nullptr);
  struct stat status {};
  return !disk_full || fstat(file, &status) != 0 || end <= status.st_size;
}

}  // namespace

void set_disk(const std::string& behaviour) {
  disk_full = behaviour == "full";
  disk_stalled = behaviour == "stalled";
  disk_lockless = behaviour == "lockless";
  disk_interrupted = behaviour == "interrupted";
}

STANDIN_API long pwrite64(int file, const void* bytes, std::size_t count, long offset) {
  if (!disk_takes(file, offset + count)) return fail_with(ENOSPC);
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}

STANDIN_API long pwrite(int file, const void* bytes, std::size_t count, long offset) {
  return pwrite64(file, bytes, count, offset);
}

// An older SQLite seeks and writes. ThreadSanitizer needs its own write, to see what pipes synchronize.
#ifndef __SANITIZE_THREAD__
STANDIN_API long write(int file, const void* bytes, std::size_t count) {
  struct stat status {};
  if (file > 2 && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    if (!disk_takes(file, syscall(SYS_lseek, file, 0L, kFromHere) + count)) return fail_with(ENOSPC);
  }
  return syscall(SYS_write, file, bytes, count);
}
#endif

STANDIN_API long fcntl64(int file, int command, void* argument) {
  if (disk_lockless && command >= kGetLock && command <= kSetLockAndWait) return fail_with(ENOLCK);
  return syscall(SYS_fcntl, file, command, argument);
}

STANDIN_API long fcntl(int file, int command, void* argument) { return fcntl64(file, command, argument); }
