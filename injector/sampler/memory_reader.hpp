#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "injector/sampler/proc_file.hpp"

namespace whywait::injector::sampler {

using Address = std::uintptr_t;

/// Copies this process's memory through the kernel, so that a stale pointer fails and does not crash.
class MemoryReader {
 public:
  enum class Access : std::uint8_t { Ready, NotNow, Refused };

  /// Call before each round of reads, since the host may have closed the descriptor.
  Access prepare();

  bool read(Address from, void* to, std::size_t bytes) const;

  template <typename Value>
  std::optional<Value> read(Address from) const {
    Value value;
    return read(from, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }
  /// 0 if it cannot be read.
  Address pointer_at(Address from) const { return read<Address>(from).value_or(0); }

 private:
  ProcFile file_{"/proc/self/mem"};
  int descriptor_ = -1;
  bool is_file_refused_ = false;
};

template <typename Value>
Value field_of(const char* copy, std::size_t offset) {
  Value value;
  std::memcpy(&value, copy + offset, sizeof value);
  return value;
}

}  // namespace whywait::injector::sampler
