#pragma once

#include "analyzer/analysis/program/arguments.hpp"

namespace whywait::analysis {

/// Why two steps may share data that no address shows to be shared, or shared and written.
enum class Suspicion : std::uint8_t {
  // Of two addresses.
  Constness,
  OneAllocation,
  OneBase,
  Gaps,
  Shifted,
  Recycled,
  Threads,
  // Of one step, whatever the other is given.
  Unrecorded,
  Stray,
  Pointers,
  OtherProcess,
  Foreign,  // A callback or an MPI call.
  // Of one step, if the other is a kernel.
  Symbol,
  Texture,
  NeverGiven,
  // Of one step, if the other is host work.
  HostReads,
  HostWrites,
  HostShares,
};

/// A step's way to some memory, as that is after a fix's edits.
struct Touch {
  using Key = std::uint64_t;

  StepId step = kNone;
  const model::Use* use = nullptr;
  Key memory = 0;  // Equal wherever two touches can overlap.
  Key buffer = 0;  // Equal within one buffer, which may be one that a fix has added or kept.
  std::uint64_t start = 0;
  bool on_host = false;         // The host's side of a transfer.
  StepId staged_after = kNone;  // A pageable upload may read its source as soon as this host work is done.
  bool paired = false;          // In one of two buffers that take turns.
  bool roams =
      false;  // Its line copies other parts of the buffer too, or its kernel gets this address with other scalars.

  /// What an earlier step has to come before.
  StepId moment() const { return staged_after == kNone ? step : staged_after; }
};

/// A step's way to memory that the trace does not pin down. One that has a suspicion meets each that has none.
struct Reach {
  enum class Scope : std::uint8_t { AnyStep, Kernels, StructKernels, HostWork };

  StepId step = kNone;
  Scope scope = Scope::AnyStep;
  std::optional<Suspicion> suspicion;
  const model::Use* use = nullptr;
};

/// What is known of a second buffer that a copy has been given.
enum class Refill : std::uint8_t {
  Whole,     // A copy or memset overwrites it before anything reads it.
  Doubtful,  // Nothing shows that.
  Stale,     // Something reads what would be in the other.
};

/// The memory of each step of a program.
class Touches {
 public:
  Touches(const Graph& graph, const Program& program);

  std::span<const Touch> of(StepId step) const {
    return std::span(touches_).subspan(runs_[step].touch, runs_[step].touches);
  }
  std::span<const Reach> reach_of(StepId step) const {
    return std::span(reaches_).subspan(runs_[step].reach, runs_[step].reaches);
  }
  /// For a copy whose side on the device has a second buffer. Also gives the step that reads stale data.
  std::pair<Refill, StepId> refill_of(StepId copy) const;

 private:
  friend class TouchReader;
  struct Runs {
    Index touch = 0, touches = 0, reach = 0, reaches = 0;
  };

  std::vector<Touch> touches_;
  std::vector<Reach> reaches_;
  Table<StepId, Runs> runs_;
  std::map<StepId, std::pair<Refill, StepId>> refills_;
};

}  // namespace whywait::analysis
