#pragma once

#include "analyzer/analysis/program/orderings.hpp"

namespace whywait::analysis {

/// The moments of a program that follow from its orderings alone: each is the latest of those before it, plus their
/// lags. Only the start and end of GPU work depend on the hardware, and the simulation supplies them.
class Agenda {
 public:
  enum Phase : Index { kReady, kStart, kEnd, kPhases };
  struct Arc {
    Index from, to;
    double lag;
  };

  explicit Agenda(const Program& program);

  void started(WorkId work, double moment) { settle(node(work, kStart), moment); }
  void ended(WorkId work, double moment) { settle(node(work, kEnd), moment); }
  /// The work whose ready moment has become known since the last time.
  const std::vector<WorkId>& take_ready();
  /// Lets the earliest moment that still waits for others go ahead. False if there is none.
  bool break_circle();

  double ready(WorkId work) const { return time_[node(work, kReady)] + program_.works[work].anchored; }
  double returned(StepId step) const { return time_[node(step)]; }

  static Index node(WorkId work, Phase phase) { return work.row() * kPhases + phase; }
  Index node(StepId step) const { return first_step_node_ + step.row(); }
  /// By moment. Before the simulation, the earliest that each can be.
  const std::vector<double>& times() const { return time_; }
  std::span<const Arc> arcs_from(Index moment) const {
    return std::span(arcs_).subspan(first_arc_[moment], first_arc_[moment + 1] - first_arc_[moment]);
  }
  /// The returns, starts and ends so far, each after all that it follows.
  const std::vector<Index>& passed() const { return passed_; }

 private:
  std::vector<Arc> list_arcs() const;
  void settle(Index moment, double time);
  void release(Index moment);

  const Program& program_;
  const Index first_step_node_;
  std::vector<double> time_;
  std::vector<Index> waiting_for_;  // How many arcs into it have not fired.
  std::vector<Index> first_arc_;
  std::vector<Arc> arcs_;
  std::vector<Index> known_, passed_;
  std::vector<WorkId> ready_, taken_;
  Index unbroken_ = 0;
};

}  // namespace whywait::analysis
