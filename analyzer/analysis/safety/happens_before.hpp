#pragma once

#include "analyzer/analysis/program/orderings.hpp"

namespace whywait::analysis {

/// Whether a step can read or write the program's data: as GPU work if it has any, and otherwise on the host. Of work
/// that a fix has cut into chunks, the first stands for all.
inline bool touches_data(const Step& step) {
  return (step.work != kNone && !step.inserted) || step.kind == StepKind::HostWork || step.kind == StepKind::Message;
}

/// How much a program is taken to rely on. Each includes the one before it.
enum class Trust : std::uint8_t {
  Promises,  // Streams, events and syncs.
  Notices,   // What a call found done without waiting for it.
  Habits,    // A pageable upload's wait, and what was inferred from timing.
};

/// What a program's orderings imply among the steps that touch data. Those steps lie on chains, each in
/// order: a thread's host work, a stream's work, a branch of a graph. A step knows how much of each chain precedes it.
class HappensBefore {
 public:
  HappensBefore(const Program& program, const Orderings& orderings, Trust trust);

  /// False if the program has too many chains to follow, and then nothing else may be asked.
  bool complete() const { return complete_; }
  bool holds(StepId first, StepId second) const;

  Index chains() const { return static_cast<Index>(chains_.size()); }
  std::span<const StepId> chain(Index chain) const { return chains_[chain]; }
  Index chain_of(StepId step) const { return entries_[step].chain; }
  /// How many steps of the chain precede the step.
  Index known(StepId step, Index chain) const;
  /// The step before it on its own chain, or none.
  StepId predecessor(StepId step) const;

 private:
  using Clock = std::vector<Index>;
  struct Entry {
    Index chain = kNone, position = 0;
  };
  struct Stored {
    std::size_t first = 0;
    Index size = 0;
  };

  Stored store(const Clock& clock);
  void merge(Clock& clock, Stored stored) const;
  /// Adds the step to the clock, with all that precedes it.
  void merge_step(Clock& clock, StepId step) const;
  void place(StepId step, Index chain, const Clock& clock);
  /// A stream with no chain yet takes over one that a finished stream has left, if it follows all of that.
  void adopt_chain(std::vector<Index>& candidates, const Clock& clock);
  Index chain_for(std::vector<Index>& candidates, const Clock& clock);

  std::vector<std::vector<StepId>> chains_;
  std::vector<Index> left_;  // The chains of streams that have had their last work.
  Table<StepId, Entry> entries_;
  Table<StepId, Stored> clocks_;
  std::vector<Index> cells_;
  bool complete_ = true;
};

}  // namespace whywait::analysis
