#pragma once

#include <string>
#include <string_view>

#include "analyzer/import/demangle.hpp"

namespace whywait::symbols {

using import::demangled;

/// Without return type, template arguments and parameters: "thrust::sort", "main::{lambda#1}::operator()".
std::string bare_name(std::string_view function);

/// Thrust and CUB put their version and GPU architectures in a namespace: "cub::CUB_300001_SM_900::SyncStream".
std::string without_version_namespace(std::string name);

/// Whether the compiler wrote it to launch a kernel.
bool is_launch_stub(std::string_view function);

/// nvcc gives each kernel a host function of the same name, which calls the stub and has the line of the kernel's
/// definition. Tells whether `function` is that one for `stub`.
bool is_kernel_of_stub(std::string_view function, std::string_view stub);

std::string_view file_name(std::string_view path);

}  // namespace whywait::symbols
