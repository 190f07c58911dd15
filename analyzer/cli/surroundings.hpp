#pragma once

#include <filesystem>
#include <string>

/// What this process inherited, and where it is installed.
namespace whywait::cli {

/// Empty if the variable is unset.
std::string inherited(const char* name);

/// Neither exists in a build without CUDA.
std::filesystem::path recorder_library();
std::filesystem::path probe_program();

}  // namespace whywait::cli
