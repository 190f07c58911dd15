#pragma once

#include <filesystem>

/// Where this command is installed.
namespace whywait::cli {

/// Neither exists in a build without CUDA.
std::filesystem::path recorder_library();
std::filesystem::path probe_program();

}  // namespace whywait::cli
