#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

struct SampledStretch {
  Stretch stretch;
  double weight = 1;  // How many times its length it stands for.
};

/// How many calls are made in it, and operations issued.
Index size_of(const Graph& graph, Interval issue);

/// Cuts or joins `stretches` of the window where the program has drained the GPU, or else where it must, and picks as
/// many as a search for fixes can afford. Each stands for an equal share of the time, from the fastest to the slowest.
std::vector<SampledStretch> sample_stretches(const Graph& graph, const Window& window,
                                             std::span<const Stretch> stretches);

/// Of a sampled stretch whose iterations each end in a wait, this many from the one that holds `moment`. Any other
/// stretch stays whole.
Stretch few_rounds(const Graph& graph, const Window& window, Stretch stretch, Time moment, std::size_t rounds);

/// Stretches across the beginning, the middle and the end of the steady part. They hold the orderings that reach from
/// one sampled stretch into the next, and into what comes before and after the loop.
std::vector<SampledStretch> seams_of(const Graph& graph, std::span<const SampledStretch> sample);
SampledStretch seam_around(const Graph& graph, CallId call);

/// Stretches of the first, the middle and the last burst in which the recorder looked at buffers, to be checked
/// likewise.
std::vector<SampledStretch> samples_of_bursts(const Graph& graph, std::span<const IdRange<CallId>> bursts);

}  // namespace whywait::analysis
