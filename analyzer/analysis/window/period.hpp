#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// A launch, copy or sync, reduced to what is the same in every iteration.
struct Token {
  std::uint64_t hash = 0;
  Time kernel_ns = 0;
  CallId call = kNone;
  bool sync = false;
  bool download = false;
};

struct Repetitions {
  std::vector<Index> cuts;  // Where in the sequence each begins, and where the last ends. Empty if it does not repeat.
  bool read_results = false;  // Each downloads something and waits.
};

Repetitions find_repetitions(const std::vector<Token>& tokens, std::size_t fewest, std::size_t fewest_without_sync);

/// Spreads a value's bits, so that sums of hashes tell multisets apart.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value + 1) * 0x9e3779b97f4a7c15;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return value ^ value >> 32;
}

}  // namespace whywait::analysis
