#pragma once

#include <functional>
#include <future>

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
  Replay(const Replay&) = delete;

  struct Total {
    double length = 0;  // Of the whole steady part.
    Index circles = 0;
  };
  /// Starts reading what trials of fixes will need. The result has to be dropped before the replay is.
  [[nodiscard]] std::future<void> prepare_trials() const;
  Total run(const Rewrite& rewrite, Outlook outlook = Outlook::Expected) const;
  /// Of `programs()` as they have been edited.
  static Total total_of(std::span<const Program> edited);
  /// Untraced, at the expected values.
  const std::vector<Program>& programs() const { return programs_; }
  /// Programs that are checked but not timed: see `seams_of` and `samples_of_bursts`.
  const std::vector<Program>& seams() const { return seams_.get(); }
  /// The most work that any one copy engine, device's SMs or stream's kernels amount to: no reordering beats it.
  double busiest_resource() const;

  const ProgramReader& reader() const { return reader_; }
  double error() const { return quality_.error; }
  /// It waits for the held-out error, which takes longer.
  ReplayQuality quality() const;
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
  std::vector<Program> read_seams() const;
  std::vector<Program> read_untraced(Outlook outlook) const;

  const Graph& graph_;
  ProgramReader reader_;
  std::vector<SampledStretch> sample_;
  std::vector<Program> programs_;
  mutable Program rewritten_;  // Kept for its memory.
  ReplayQuality quality_;
  double traced_length_ = 0;
  Total untraced_;
  // Read by the first thread that asks for them.
  std::shared_future<std::vector<Program>> seams_, poor_, good_;
  std::shared_future<std::optional<double>> held_out_error_;  // Last, so that its thread ends first.
};

}  // namespace whywait::analysis
