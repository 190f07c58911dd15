#include "tests/standin/c10.hpp"

#include <atomic>
#include <cstdlib>

namespace {

std::atomic<std::int64_t> reported{0};

}  // namespace

void c10::reportMemoryUsageToProfiler(void*, std::int64_t bytes, std::size_t, std::size_t, Device) {
  reported += bytes;
}

std::int64_t standin_reported_bytes() { return reported; }

void* standin_make_array(std::size_t bytes) {
  void* (*volatile allocate)(std::size_t) = std::malloc;
  return allocate(bytes);
}
