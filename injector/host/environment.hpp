#pragma once

#include <string>

#include "trace/options.hpp"

namespace whywait::injector {

/// Empty if it is unset.
std::string variable(const char* name);

std::string absolute_path(const std::string& path);

/// Of this library, as it was given to the loader.
std::string own_path();

/// Whether a running interpreter has loaded this library itself, and not the driver, NVTX or LD_PRELOAD.
bool is_loaded_by_python();

/// Makes the driver and NVTX load this library when they start, in this process and in its children.
void prepare_environment();

/// The injection library of another tool, which prepare_environment() displaced. Empty if there was none.
std::string displaced_injection();

struct Settings {
  Settings();
  trace::Options options;
  std::string error;  // If the WHYWAIT_* variables make no sense.
};

/// Makes settings() leave it to the program when recording is on. Call it before they are first read.
void record_in_blocks();

const Settings& settings();

}  // namespace whywait::injector
