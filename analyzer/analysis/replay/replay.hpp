#pragma once

#include <functional>

#include "analyzer/analysis/program/reader.hpp"
#include "analyzer/analysis/replay/simulate.hpp"
#include "analyzer/analysis/result/result.hpp"

namespace whywait::analysis {

using Rewrite = std::function<void(Program&)>;

/// Leaves room for what fixes add, so that the first step which they add does not copy it all again.
Program& copy_for_editing(const Program& original, Program& copy);

/// The steady part of a window as programs, ready to be replayed as they are or rewritten.
class Replay {
 public:
  Replay(const Graph& graph, const Window& window);

  struct Total {
    double length = 0;  // Of the whole steady part.
    Index circles = 0;
  };
  Total run(const Rewrite& rewrite, Outlook outlook = Outlook::Expected) const;
  /// Untraced, at the expected values.
  const std::vector<Program>& programs() const { return programs_[0]; }
  /// Programs that are checked but not timed: see `seams_of` and `samples_of_bursts`.
  const std::vector<Program>& seams() const;
  /// The most work that any one copy engine, device's SMs or stream's kernels amount to: no reordering beats it.
  double busiest_resource() const;

  const ProgramReader& reader() const { return reader_; }
  ReplayQuality quality() const { return quality_; }
  /// With the tracer's cost left in, and no edit.
  double traced_length() const { return traced_length_; }
  /// With it taken out, and no edit.
  Total untraced() const { return untraced_; }
  /// A sampled stretch as the rewrite would have it, with any iteration beside it that holds an end of `wait`. Of
  /// iterations that each end in a wait, only `rounds` are shown.
  Preview preview(const Rewrite& rewrite, Stretch stretch, const SeenWait& wait, std::size_t rounds) const;
  /// Any stretch, calibrated and with the tracer's cost left in.
  Program traced(const SampledStretch& sampled, Outlook outlook) const;

 private:
  const Graph& graph_;
  ProgramReader reader_;
  std::vector<SampledStretch> sample_;
  mutable std::array<std::vector<Program>, 3> programs_;  // By outlook; the last two only once asked for.
  mutable std::vector<Program> seams_;                    // Likewise.
  mutable Program rewritten_;                             // Kept for its memory.
  ReplayQuality quality_;
  double traced_length_ = 0;
  Total untraced_;
};

}  // namespace whywait::analysis
