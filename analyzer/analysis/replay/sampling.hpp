#pragma once

#include "analyzer/analysis/window/window.hpp"

namespace whywait::analysis {

struct Episode {
  Stretch stretch;
  double weight = 1;  // How many times its length it stands for.
};

/// Cuts the steady part where the program has drained the GPU, or else where it must, and picks as many pieces as a
/// search for fixes can afford. Each picked piece stands for an equal share of the time, from the fastest to the
/// slowest.
std::vector<Episode> sample_episodes(const Graph& graph, const Window& window);

}  // namespace whywait::analysis
