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

/// A sequence of tokens. Hashes and times are kept as running sums, so that those of any piece take one subtraction.
class Tokens {
 public:
  /// Room that stays unused costs no memory.
  explicit Tokens(std::size_t most);

  void add(const Token& token) {
    hashes_.push_back(hashes_.back() + token.hash);
    times_.push_back(times_.back() + static_cast<double>(token.kernel_ns));
    calls_.push_back(token.call);
    kinds_.push_back((token.sync ? kSync : 0) | (token.download ? kDownload : 0));
  }

  Index size() const { return static_cast<Index>(calls_.size()); }
  CallId call(Index at) const { return calls_[at]; }
  bool syncs(Index at) const { return (kinds_[at] & kSync) != 0; }
  bool downloads(Index at) const { return (kinds_[at] & kDownload) != 0; }
  std::uint64_t hash(Index at) const { return hash(at, at + 1); }
  std::uint64_t hash(Index from, Index to) const { return hashes_[to] - hashes_[from]; }
  double kernel_ns(Index from, Index to) const { return times_[to] - times_[from]; }

 private:
  static constexpr std::uint8_t kSync = 1, kDownload = 2;

  std::vector<std::uint64_t> hashes_{0};
  std::vector<double> times_{0};
  std::vector<CallId> calls_;
  std::vector<std::uint8_t> kinds_;
};

struct Repetitions {
  std::vector<Index> cuts;  // Where in the sequence each begins, and where the last ends. Empty if it does not repeat.
  bool read_results = false;  // Each downloads something and waits.
};

Repetitions find_repetitions(const Tokens& tokens, std::size_t fewest, std::size_t fewest_without_sync);

/// Spreads a value's bits, so that sums of hashes tell multisets apart.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value + 1) * 0x9e3779b97f4a7c15;
  value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return value ^ value >> 32;
}

}  // namespace whywait::analysis
