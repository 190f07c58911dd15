#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace whywait::stacks_test {

inline const std::string kPrograms = WHYWAIT_SOURCE_DIR "/tests/stacks/programs";
inline const std::string kBuilt = WHYWAIT_BINARY_DIR "/tests/stacks";
inline const std::string kGuest = kBuilt + "/libstacks_guest.so";

/// Standard output and error, followed by "[failed]" if the command did.
inline std::string output_of(const std::string& command) {
  std::FILE* pipe = popen(("(" + command + ") 2>&1 </dev/null").c_str(), "r");
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  return pclose(pipe) == 0 ? output : output + "[failed]";
}

inline bool works(const std::string& command) { return !output_of(command).ends_with("[failed]"); }

inline std::string quoted(const std::string& path) { return "'" + path + "'"; }

inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace whywait::stacks_test
