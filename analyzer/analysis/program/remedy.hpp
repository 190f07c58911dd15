#pragma once

#include <cstdint>

namespace whywait::analysis {

/// A change to what host code does. None moves a CUDA call, but most have a condition that no trace can show.
enum class Remedy : std::uint8_t {
  FrozenHeap,
  PinnedBatches,
  // Those above have no condition.
  Workers,
  MoreWorkers,
  KeptWorkers,
  OtherProcess,
  NoSleep,
  RarerLog,
  BackgroundSave,
  AnyShape,
  LaterRead,
  FusedOptimizer,
  StaticCache,
  CompiledModel,
  FixedSize,
  NoGradientSync,
  PrefetchedParameters,
  Rewritten,
};
inline constexpr unsigned kRemedies = static_cast<unsigned>(Remedy::Rewritten) + 1;

class Remedies {
 public:
  void add(Remedy remedy) { bits_ |= 1U << static_cast<unsigned>(remedy); }
  bool has(Remedy remedy) const { return (bits_ >> static_cast<unsigned>(remedy) & 1) != 0; }
  bool operator==(const Remedies&) const = default;

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace whywait::analysis
