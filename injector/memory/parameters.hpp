#pragma once

#include <cstdint>
#include <cstring>

namespace whywait::injector {

/// The parameters of a driver call, as CUPTI lays them out. Addresses, sizes and handles take a word each, and a lone
/// smaller value is padded to one, so a position holds for every version of the headers.
class Parameters {
 public:
  explicit Parameters(const void* words) : words_(static_cast<const char*>(words)) {}

  std::uint64_t operator[](std::size_t position) const { return as<std::uint64_t>(position); }

  template <typename Value>
  Value as(std::size_t position) const {
    Value value;
    std::memcpy(static_cast<void*>(&value), words_ + position * sizeof(std::uint64_t), sizeof(Value));
    return value;
  }

  /// What the call has stored through this parameter.
  std::uint64_t result(std::size_t position) const {
    return (*this)[position] == 0 ? 0 : Parameters(as<const void*>(position))[0];
  }

 private:
  const char* words_;
};

}  // namespace whywait::injector
