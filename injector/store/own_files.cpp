#include "injector/store/own_files.hpp"

#include <sqlite3.h>
#include <sys/types.h>

#include <iterator>

#include "injector/host/descriptors.hpp"

namespace whywait::injector {
namespace {

enum SystemCall : std::size_t { kOpen, kClose, kTruncate, kRead, kPread, kPread64, kWrite, kPwrite, kPwrite64 };
constexpr const char* kSystemCallNames[] = {"open",    "close", "ftruncate", "read",    "pread",
                                            "pread64", "write", "pwrite",    "pwrite64"};

sqlite3_syscall_ptr original_calls[std::size(kSystemCallNames)];
thread_local bool is_guarded = false;  // A build without a static SQLite shares it with the host.

int open_and_mark(const char* path, int flags, int mode) {
  const int file = reinterpret_cast<decltype(&open_and_mark)>(original_calls[kOpen])(path, flags, mode);
  return is_guarded ? mark_as_own(file) : file;
}

template <SystemCall Which, typename Result, typename... Rest>
Result call_if_own(int file, Rest... rest) {
  return reinterpret_cast<Result (*)(int, Rest...)>(original_calls[Which])(is_guarded ? if_own(file) : file, rest...);
}

/// Which of the reads and writes SQLite makes depends on how it was built.
template <typename Function>
void replace_call(SystemCall which, Function* replacement) {
  if (original_calls[which] != nullptr) return;  // By the writer of an earlier trace.
  sqlite3_vfs* system = sqlite3_vfs_find("unix-none");
  original_calls[which] = system->xGetSystemCall(system, kSystemCallNames[which]);
  if (original_calls[which] == nullptr) return;
  system->xSetSystemCall(system, kSystemCallNames[which], reinterpret_cast<sqlite3_syscall_ptr>(replacement));
}

template <SystemCall Which, typename Result, typename... Rest>
void guard_call() {
  replace_call(Which, &call_if_own<Which, Result, Rest...>);
}

}  // namespace

void keep_sqlite_to_its_own_files() {
  is_guarded = true;
  replace_call(kOpen, &open_and_mark);
  guard_call<kClose, int>();
  guard_call<kTruncate, int, off_t>();
  guard_call<kRead, ssize_t, void*, size_t>();
  guard_call<kPread, ssize_t, void*, size_t, off_t>();
  guard_call<kPread64, ssize_t, void*, size_t, off_t>();
  guard_call<kWrite, ssize_t, const void*, size_t>();
  guard_call<kPwrite, ssize_t, const void*, size_t, off_t>();
  guard_call<kPwrite64, ssize_t, const void*, size_t, off_t>();
}

}  // namespace whywait::injector
