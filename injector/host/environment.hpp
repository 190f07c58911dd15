#pragma once

#include <string>

#include "trace/options.hpp"

namespace whywait::injector {

/// Empty if it is unset.
std::string variable(const char* name);

/// Makes the driver and NVTX load this library when they start, in this process and in its children.
void prepare_environment();

/// The injection library of another tool, which prepare_environment() displaced. Empty if there was none.
std::string displaced_injection();

struct Settings {
  Settings();
  trace::Options options;
  std::string error;  // If the WHYWAIT_* variables make no sense.
};

const Settings& settings();

}  // namespace whywait::injector
