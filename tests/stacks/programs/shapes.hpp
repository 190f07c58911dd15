#pragma once

#include <cstdint>
#include <vector>

/// Optimised code that builds stacks of awkward shapes.
namespace shapes {

struct Taken {
  unsigned stack = 0;
  std::vector<std::uint64_t> expected;  // The offsets that glibc's backtrace() finds, from the caller outwards.
};

/// Takes the stack at the end of a path on which each decimal digit of `path` picks a kind of frame: plain, of
/// variable size or realigned. Many paths reach the same depth.
Taken take_through(unsigned path);

}  // namespace shapes
