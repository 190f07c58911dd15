#pragma once

#include <functional>

#include "analyzer/analysis/replay/simulate.hpp"
#include "analyzer/analysis/replay/staging.hpp"
#include "analyzer/analysis/result/result.hpp"

namespace whywait::analysis {

using Edit = std::function<void(Scene&)>;

/// The steady part of a window, ready to be replayed with and without edits.
class Replay {
 public:
  Replay(const Graph& graph, const Window& window);

  struct Total {
    double length = 0;  // Of the whole steady part.
    Index circles = 0;
  };
  Total run(const Edit& edit, Assumptions::Outlook outlook = Assumptions::Outlook::Expected) const;
  /// Untraced, at the expected assumptions.
  const std::vector<Scene>& scenes() const { return scenes_[0]; }
  /// The most work that any one copy engine, device's SMs or stream's kernels amount to: no reordering beats it.
  double busiest_resource() const;

  ReplayQuality quality() const { return quality_; }
  /// With the tracer's cost left in, and no edit.
  double traced_length() const { return traced_length_; }
  /// With it taken out, and no edit.
  Total untraced() const { return untraced_; }
  /// The piece of the steady part around `moment`, as the edit would have it.
  Preview preview(const Edit& edit, Time moment) const;

 private:
  const std::vector<Scene>& staged(Assumptions::Outlook outlook) const;

  const Graph& graph_;
  std::vector<Episode> episodes_;
  Lags lags_;
  mutable std::array<std::vector<Scene>, 3> scenes_;  // By outlook; the last two only once asked for.
  ReplayQuality quality_;
  double traced_length_ = 0;
  Total untraced_;
};

}  // namespace whywait::analysis
