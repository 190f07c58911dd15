#pragma once

#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

struct Outcome {
  struct Times {
    double start = 0, end = 0;
  };
  std::vector<Times> ops, calls;
  double length = 0;  // To compare with that of Scene::span.
  /// How often the ties went round in a circle and one had to be broken. Contradictory timestamps cause that, and so
  /// does a fix that would deadlock the program.
  Index circles = 0;
};

/// A discrete-event run of the scene's threads, streams, queues, copy engines and SMs. It always ends.
Outcome simulate(const Scene& scene);

}  // namespace whywait::analysis
