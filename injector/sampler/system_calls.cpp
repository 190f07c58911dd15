#include "injector/sampler/system_calls.hpp"

#include <sys/syscall.h>

#include <array>

#include "injector/sampler/proc_file.hpp"

namespace whywait::injector::sampler {
namespace {

using enum trace::HostState;

struct SystemCall {
  int number;
  const char* name;
  trace::HostState state;
};

// clang-format off
constexpr SystemCall kSystemCalls[] = {
    {SYS_nanosleep, "nanosleep", Sleeping}, {SYS_clock_nanosleep, "clock_nanosleep", Sleeping},
    {SYS_read, "read", Reading}, {SYS_pread64, "pread64", Reading}, {SYS_readv, "readv", Reading},
    {SYS_preadv, "preadv", Reading}, {SYS_preadv2, "preadv2", Reading}, {SYS_recvfrom, "recvfrom", Reading},
    {SYS_recvmsg, "recvmsg", Reading}, {SYS_recvmmsg, "recvmmsg", Reading}, {SYS_getdents64, "getdents64", Reading},
    {SYS_readahead, "readahead", Reading}, {SYS_io_getevents, "io_getevents", Reading},
    {SYS_write, "write", Writing}, {SYS_pwrite64, "pwrite64", Writing}, {SYS_writev, "writev", Writing},
    {SYS_pwritev, "pwritev", Writing}, {SYS_pwritev2, "pwritev2", Writing}, {SYS_sendto, "sendto", Writing},
    {SYS_sendmsg, "sendmsg", Writing}, {SYS_sendmmsg, "sendmmsg", Writing}, {SYS_sendfile, "sendfile", Writing},
    {SYS_fsync, "fsync", Writing}, {SYS_fdatasync, "fdatasync", Writing}, {SYS_sync, "sync", Writing},
    {SYS_syncfs, "syncfs", Writing}, {SYS_sync_file_range, "sync_file_range", Writing}, {SYS_msync, "msync", Writing},
    {SYS_ppoll, "ppoll", Waiting}, {SYS_pselect6, "pselect6", Waiting}, {SYS_epoll_pwait, "epoll_pwait", Waiting},
    {SYS_wait4, "wait4", Waiting}, {SYS_waitid, "waitid", Waiting}, {SYS_accept, "accept", Waiting},
    {SYS_accept4, "accept4", Waiting}, {SYS_connect, "connect", Waiting},
    {SYS_futex, "futex", Lock},
    {SYS_ioctl, "ioctl", Blocked}, {SYS_openat, "openat", Blocked}, {SYS_close, "close", Blocked},
    {SYS_newfstatat, "newfstatat", Blocked}, {SYS_fstat, "fstat", Blocked}, {SYS_statx, "statx", Blocked},
    {SYS_fcntl, "fcntl", Blocked}, {SYS_flock, "flock", Blocked}, {SYS_ftruncate, "ftruncate", Blocked},
    {SYS_fallocate, "fallocate", Blocked}, {SYS_unlinkat, "unlinkat", Blocked}, {SYS_mmap, "mmap", Blocked},
    {SYS_munmap, "munmap", Blocked}, {SYS_mremap, "mremap", Blocked}, {SYS_mprotect, "mprotect", Blocked},
    {SYS_madvise, "madvise", Blocked}, {SYS_brk, "brk", Blocked}, {SYS_clone, "clone", Blocked},
    {SYS_execve, "execve", Blocked}, {SYS_semop, "semop", Blocked}, {SYS_semtimedop, "semtimedop", Blocked},
    {SYS_rt_sigtimedwait, "rt_sigtimedwait", Blocked}, {SYS_rt_sigsuspend, "rt_sigsuspend", Blocked},
    {SYS_restart_syscall, "restart_syscall", Blocked},
#ifdef __x86_64__
    {SYS_poll, "poll", Waiting}, {SYS_select, "select", Waiting}, {SYS_epoll_wait, "epoll_wait", Waiting},
    {SYS_open, "open", Blocked}, {SYS_stat, "stat", Blocked}, {SYS_lstat, "lstat", Blocked},
    {SYS_rename, "rename", Blocked}, {SYS_unlink, "unlink", Blocked}, {SYS_vfork, "vfork", Blocked},
    {SYS_pause, "pause", Blocked},
#endif
    // Newer than the oldest supported headers, and the same on every architecture.
    {426, "io_uring_enter", Reading}, {435, "clone3", Blocked}, {441, "epoll_pwait2", Waiting},
};
// clang-format on

const SystemCall* find_system_call(int number) {
  for (const SystemCall& call : kSystemCalls) {
    if (call.number == number) return &call;
  }
  return nullptr;
}

using Arguments = std::array<std::int64_t, 6>;

/// Python 3.10 sleeps by selecting among no descriptors.
bool watches_nothing(std::string_view name, const Arguments& arguments) {
  return ((name == "select" || name == "pselect6") && static_cast<int>(arguments[0]) == 0) ||
         ((name == "poll" || name == "ppoll") && static_cast<int>(arguments[1]) == 0);
}

}  // namespace

// "running", or the call's number, its arguments unless that is -1, the stack pointer and the program counter.
std::optional<Activity> parse_activity(std::string_view text) {
  if (text.starts_with("running")) return Activity{};
  Activity activity{.state = Blocked, .system_call = static_cast<int>(take_number(text))};
  Arguments arguments{};
  if (activity.system_call >= 0) {
    for (std::int64_t& argument : arguments) argument = take_number(text);
  }
  take_word(text);
  activity.program_counter = take_number(text);
  if (activity.program_counter == 0) return std::nullopt;
  if (const SystemCall* call = find_system_call(activity.system_call))
    activity.state = watches_nothing(call->name, arguments) ? Sleeping : call->state;
  if (activity.state == Lock) activity.futex = arguments[0];
  return activity;
}

std::string system_call_name(int number) {
  const SystemCall* call = find_system_call(number);
  return call != nullptr ? call->name : "syscall_" + std::to_string(number);
}

}  // namespace whywait::injector::sampler
