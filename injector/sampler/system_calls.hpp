#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "trace/format.hpp"

namespace whywait::injector::sampler {

inline constexpr int kNoSystemCall = -1;

/// What the kernel says of a thread.
struct Activity {
  trace::HostState state = trace::HostState::Running;
  int system_call = kNoSystemCall;
  std::uintptr_t futex = 0;            // The one that it waits for.
  std::uintptr_t program_counter = 0;  // Only if it is blocked.
};

/// From the text of /proc/PID/task/TID/syscall. Nothing for a thread that has ended.
std::optional<Activity> parse_activity(std::string_view text);

std::string system_call_name(int number);

}  // namespace whywait::injector::sampler
