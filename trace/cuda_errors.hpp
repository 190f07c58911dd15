#pragma once

#include <algorithm>
#include <array>

namespace whywait::trace {

/// Whether a call's result is a fault on the GPU, after which its context runs nothing more.
constexpr bool is_sticky_error(int result) {
  constexpr std::array kSticky{214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  return result != 0 && std::ranges::find(kSticky, result) != kSticky.end();
}

}  // namespace whywait::trace
