#pragma once

#include <algorithm>
#include <cstdint>

namespace whywait::stacks {

/// Picks every one of the first `kFree` occasions, and then ever fewer, down to one in `kMaxGap`.
template <std::uint32_t kFree, std::uint32_t kMaxGap>
class BackOff {
 public:
  bool due() {
    if (to_skip_ > 0) {
      --to_skip_;
      return false;
    }
    picked_ = std::min(picked_ + 1, kFree + kMaxGap);
    to_skip_ = picked_ > kFree ? picked_ - kFree - 1 : 0;
    return true;
  }

 private:
  std::uint32_t picked_ = 0;
  std::uint32_t to_skip_ = 0;
};

}  // namespace whywait::stacks
