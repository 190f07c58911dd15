#pragma once

#include <string>

namespace whywait::trace {

/// Whether the file is a program that holds GPU code, or was linked with CUDA's driver or runtime. False too if it was
/// built with a sanitizer, which must have the allocator to itself.
bool is_cuda_program(const std::string& path);

}  // namespace whywait::trace
