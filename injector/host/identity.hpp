#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace whywait::injector {

/// A value for WHYWAIT_INVOCATION, in a process that inherited none.
std::string new_invocation();

/// Rows of the trace's process and settings tables.
struct Identity {
  std::string file_stem;
  std::vector<std::pair<std::string, std::string>> texts;
  std::vector<std::pair<std::string, std::int64_t>> numbers;
  std::vector<std::pair<std::string, std::string>> settings;
};

/// Reads the environment, so it belongs on a thread of the host.
Identity identify_process();

}  // namespace whywait::injector
