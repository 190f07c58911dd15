#pragma once

#include <span>

#include "analyzer/model/process.hpp"

namespace whywait::model {

/// Whose communication a kernel of this demangled name is, such as "nccl"; empty if it is not known to be any.
std::string_view communication_library(std::string_view kernel);

/// Counts the kernels whose name holds any of these words as communication too.
void mark_communication(Process& process, std::span<const std::string> words);

}  // namespace whywait::model
