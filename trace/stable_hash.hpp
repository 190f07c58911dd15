#pragma once

#include <cstdint>
#include <string_view>

namespace whywait::trace {

/// FNV-1a: unlike std::hash it is the same on every host and in every release, so ids made from it may be stored.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001b3;
  return hash;
}

}  // namespace whywait::trace
