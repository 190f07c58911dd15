#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

namespace whywait::injector {

/// Tells addresses from other values. Calls reach the writer late and in no order, so what was freed counts for a
/// while.
class AddressFilter {
 public:
  static constexpr std::uint64_t kHighestAddress = std::uint64_t{1} << 48;

  void add(std::uint64_t address, std::uint64_t bytes);
  void remove(std::uint64_t address);
  /// Once every thread's log has been read.
  void age();

  bool is_allocated(std::uint64_t value) const;
  /// Whether the process has anything there, as it does for __device__ variables and for its own memory.
  bool is_mapped(std::uint64_t value);

 private:
  using Ranges = std::map<std::uint64_t, std::uint64_t>;  // Disjoint: each one's end, by its start.

  void bury(Ranges::iterator range);

  Ranges alive_, freed_, freed_before_;
  std::uint64_t lowest_ = UINT64_MAX, highest_ = 0;
  std::unordered_map<std::uint64_t, bool> mapped_pages_;
};

}  // namespace whywait::injector
