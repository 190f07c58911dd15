#pragma once

#include "analyzer/analysis/result/outline.hpp"

namespace whywait::job {

/// Moments that are each the latest of some others, plus a lag.
class LongestPaths {
 public:
  using Index = model::Index;

  /// Returns the first of them.
  Index add_moments(Index count, double earliest);
  void add_edge(Index from, Index to, double lag) { edges_.push_back({from, to, static_cast<float>(lag)}); }
  /// The time of each; empty if some wait for each other in a circle.
  std::vector<double> solve() &&;

 private:
  std::vector<double> times_;
  std::vector<analysis::Outline::Edge> edges_;
};

}  // namespace whywait::job
