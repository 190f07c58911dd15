#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "trace/options.hpp"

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

/// Reads the environment, so it belongs on a thread of the host. Each `block` of a process, counted from 1, is a run of
/// its own, which it shares with that of the same number in the other ranks. 0 is the whole process.
Identity identify_process(const trace::Options& options, int block);

}  // namespace whywait::injector
