#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/standin/standin.hpp"

/// A stand-in for the two libraries of PyTorch's between which its allocator reports each block.
namespace c10 {

struct Device {
  std::int8_t type, index;
};

__attribute__((visibility("default"))) void reportMemoryUsageToProfiler(void* block, std::int64_t bytes,
                                                                        std::size_t allocated, std::size_t reserved,
                                                                        Device device);

}  // namespace c10

/// Hands a block out, or with negative bytes takes it back.
STANDIN_API void standin_report_block(std::uint64_t address, std::int64_t bytes);
/// The sum of the bytes that PyTorch's own function has been told of.
STANDIN_API std::int64_t standin_reported_bytes();
/// Calls malloc through its address.
STANDIN_API void* standin_make_array(std::size_t bytes);
