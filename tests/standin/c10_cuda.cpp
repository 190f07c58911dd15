#include "tests/standin/c10.hpp"

void standin_report_block(std::uint64_t address, std::int64_t bytes) {
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(address), bytes, 0, 0, {.type = 1, .index = 0});
}
