#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::testing {

/// Gives a program's steps buffers to read and write, and runs it. It knows CUDA's rules by itself, and shares no code
/// with the derivation of orderings or the validator.
class DataFlow {
 public:
  enum class Style : std::uint8_t {
    Anything,    // Every step touches whatever it can reach.
    AsPrograms,  // A line keeps to its few buffers, a copy has one at each end, and the host writes only what is
                 // uploaded later.
    GpuOnly,     // The same, and the host touches nothing: all that happens can be recorded.
  };

  /// Random accesses, as many as the program can make without a race.
  DataFlow(const model::Process& process, const analysis::Program& program, std::uint32_t seed, Style style);

  /// Puts the accesses of the GPU's work into the trace, as the recorder would.
  void record(const analysis::Program& program, model::Process& process) const;

  /// Runs an edit of the program in hostile orders: each step in turn is held back for as long as the rules allow.
  /// Returns how many of those runs read some value that the original program does not.
  int wrong_runs(const analysis::Program& edited) const;

  struct Access {
    std::size_t buffer = 0;
    bool writes = false;
  };
  /// A step's accesses to device memory, and to the host's. Staging parts the two in time.
  using Accesses = std::array<std::vector<Access>, 2>;

 private:
  model::Table<analysis::StepId, Accesses> with_added_buffers(const analysis::Program& edited) const;

  const model::Process& process_;
  std::size_t buffers_ = 0;
  model::Table<analysis::StepId, Accesses> accesses_;
  std::vector<std::uint64_t> expected_;
};

}  // namespace whywait::testing
