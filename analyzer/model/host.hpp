#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/strings.hpp"

namespace whywait::model {

/// What a thread is doing. `Waiting` is for another process or a socket, and `Blocked` is in any other system call.
enum class HostState : std::uint8_t { Running, Sleeping, Reading, Writing, Waiting, Lock, Gil, Collecting, Blocked };
inline constexpr std::size_t kHostStates = 9;

/// A time in which one thread had one stack and one state.
struct HostSpan {
  Time start = 0;  // Where it was sampled, these are the moments of its first and last sample.
  Time end = 0;
  Index samples = 0;        // 0 where the source timed it exactly.
  ThreadId thread = kNone;  // Always set. It need not make any call.
  Index stack = kNone;      // A row of Process::stacks, and of Process::sites.
  StringId blocked_in = 0;  // The system call, or the C library's function.
  ThreadId holder = kNone;  // In state Gil, the thread that held it.
  HostState state = HostState::Running;
};

/// A child process, as it was at one moment.
struct ChildSample {
  Time time = 0;
  std::int64_t pid = 0;
  StringId name = 0;
  Time cpu_ns = 0;  // Since it started.
};

/// What the host's threads did, inside calls and between them.
struct Host {
  /// By thread, then by start. Those of one thread do not overlap. Empty if the source does not tell.
  std::vector<HostSpan> spans;
  Time period = 0;                    // The time that one sample stands for; 0 if there are none.
  std::optional<int> cpus;            // How many the process could use at once.
  std::vector<ChildSample> children;  // By time.
  /// How many of Process::threads, the last ones, make no call and have no range.
  Index bystanders = 0;
};

}  // namespace whywait::model
