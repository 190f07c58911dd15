#pragma once

#include "analyzer/analysis/program/arguments.hpp"
#include "analyzer/analysis/program/interference.hpp"
#include "analyzer/analysis/program/redundancies.hpp"
#include "analyzer/analysis/program/repetition.hpp"
#include "analyzer/analysis/program/sampling.hpp"

namespace whywait::analysis {

/// Measured on the operations that start before `until`.
Lags usual_lags(const Graph& graph, Time until = model::kMaxTime);

/// Turns stretches of a recording into programs, with the recorded times.
class ProgramReader {
 public:
  ProgramReader(const Graph& graph, const Window& window);

  Program read(const SampledStretch& sampled, Outlook outlook) const;

  const Graph& graph;
  const Window& window;
  const Callers callers;
  const Table<CallId, Need> needs;
  const Table<CallId, bool> pacing;
  const Repetition repetition;
  const ArgumentHistory arguments;
  const Redundancies redundancies;
  const Interference interference;
  const Lags lags;
  const bool starved;
};

}  // namespace whywait::analysis
