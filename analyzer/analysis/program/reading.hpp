#pragma once

#include <unordered_map>

#include "analyzer/analysis/program/orderings.hpp"
#include "analyzer/analysis/program/reader.hpp"

/// The stages of ProgramReader::read.
namespace whywait::analysis {

/// A call, or an operation whose call is not in the trace.
struct Source {
  CallId call = kNone;
  OpId op = kNone;
};

/// What the threads that issue work or wait for it do in a stretch, in the order in which it takes effect.
std::vector<Source> list_sources(const Graph& graph, const Callers& callers, const Stretch& stretch);

/// A program while it is being read.
struct Reading {
  const ProgramReader& reader;
  Program& program;
  Observations& observed;
  std::unordered_map<CallId, StepId> returns;  // The last step of each call.

  StepId step_of(CallId call) const {
    const auto found = returns.find(call);
    return found == returns.end() ? kNone : found->second;
  }
  double since_start(Time moment) const { return static_cast<double>(moment - program.stretch.issue.start); }
};

void add_steps(Reading& reading, std::span<const Source> sources);
/// Splits each call's time into its own cost and what it waited for.
void time_steps(Reading& reading);
/// Gives each piece of GPU work its hardware, its duration and the delays before it.
void time_works(Reading& reading);

}  // namespace whywait::analysis
