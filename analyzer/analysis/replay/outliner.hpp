#pragma once

#include <future>

#include "analyzer/analysis/replay/replay.hpp"

namespace whywait::analysis {

/// Outlines the last rounds of the steady part. Ranks disagree on where their warm-up ends, but they stop together, so
/// those are the rounds that they have in common.
class Outliner {
 public:
  explicit Outliner(const Replay& replay);

  /// Has no outline if those rounds exchange nothing, or even one is too long.
  Outlines take_unedited() { return std::move(unedited_); }
  /// The rewrite is made at once, and the rest in the background.
  std::future<Outline> outline(const Rewrite& rewrite) const;

 private:
  const Graph& graph_;
  std::span<const Stretch> rounds_;
  Program untraced_;
  Outlines unedited_;
};

/// Whether its gain depends on other ranks.
bool exchanges_data(const Program& program);

}  // namespace whywait::analysis
