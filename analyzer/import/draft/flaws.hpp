#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace whywait::import {

/// Something odd in a trace that was worked around.
enum class Flaw : std::uint8_t {
  Incomplete,
  WildTime,
  EndsBeforeStart,
  NoLaunchCall,
  BeforeLaunch,
  OverlappingCall,
  OverlappingSample,
  UnknownCopy,
  HostCopy,
  WholeGraph,
  OpenRange,
  NotUtf8,
};
inline constexpr std::size_t kFlaws = 12;

class Flaws {
 public:
  void count(Flaw flaw, std::uint64_t records = 1) { counts_[static_cast<std::size_t>(flaw)] += records; }
  std::uint64_t operator[](Flaw flaw) const { return counts_[static_cast<std::size_t>(flaw)]; }

  /// One warning for each kind that occurred.
  std::vector<std::string> sentences() const;

 private:
  std::array<std::uint64_t, kFlaws> counts_{};
};

}  // namespace whywait::import
