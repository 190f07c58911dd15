#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

/// Which run a process belongs to, from its environment and its ancestors.
namespace whywait::trace {

inline constexpr std::string_view kPlainLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

std::string host_name();

/// A program's or host's name as it appears in the name of a trace.
std::string file_name_part(std::string text);

/// The whole of a small file; empty if it cannot be read.
std::string read_small_file(const std::string& path);

/// The NUL-separated items of /proc/PID/cmdline or /proc/PID/environ.
std::vector<std::string> process_items(pid_t pid, const char* file);

struct ProcessStatus {
  pid_t parent = 0;
  std::uint64_t start_ticks = 0;
};
std::optional<ProcessStatus> process_status(pid_t pid);

/// A process's place in a job started by mpirun, srun, torchrun or the like.
struct Task {
  std::optional<int> rank;
  std::optional<int> local_rank;
  std::optional<int> world_size;
  std::string job;  // Equal in all tasks of one invocation of the launcher. Empty outside a job.
};

/// `lookup` gives one of this process's variables, empty if it is unset.
Task find_task(const std::function<std::string(const char*)>& lookup);

}  // namespace whywait::trace
