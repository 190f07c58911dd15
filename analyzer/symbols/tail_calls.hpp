#pragma once

#include <vector>

#include "analyzer/symbols/binary.hpp"

namespace whywait::symbols {

/// The address after a call or a jump.
struct CodeAddress {
  Binary* binary = nullptr;
  std::uint64_t address = 0;
};

/// An optimiser turns a function's last call into a jump, which leaves the function no frame, and a launch or a sync is
/// often the last thing that a function does. Given two adjacent frames, returns the jumps that led from the function
/// that `outer` called to the one that `inner` is in, innermost first. Empty unless there is exactly one such way.
std::vector<CodeAddress> tail_calls_between(CodeAddress inner, CodeAddress outer);

}  // namespace whywait::symbols
