#pragma once

#include "analyzer/analysis/replay/scene.hpp"

namespace whywait::analysis {

/// The moments of a scene that follow from its ties alone: each is the latest of those before it, plus their lags.
/// Only an operation's start and end depend on the hardware, and the simulation supplies them.
class Moments {
 public:
  explicit Moments(const Scene& scene);

  void started(Index op, double moment) { fix(node(op, kStart), moment); }
  void ended(Index op, double moment) { fix(node(op, kEnd), moment); }
  /// The operations whose ready moment has become known since the last time.
  const std::vector<Index>& take_ready();
  /// Lets the earliest moment that still waits for others go ahead. False if there is none.
  bool break_circle();

  double ready(Index op) const { return time_[node(op, kReady)] + scene_.ops[op].anchored; }
  double called(Index call) const { return time_[call_node(call, kCalled)]; }
  double returned(Index call) const { return time_[call_node(call, kReturned)]; }

 private:
  enum OpMoment : Index { kReady, kStart, kEnd, kOpMoments };
  enum CallMoment : Index { kCalled, kReturned, kCallMoments };
  struct Arc {
    Index to;
    double lag;
  };

  static Index node(Index op, OpMoment moment) { return op * kOpMoments + moment; }
  Index call_node(Index call, CallMoment moment) const { return first_call_node_ + call * kCallMoments + moment; }
  template <typename Visit>
  void for_each_arc(Visit visit) const;
  void fix(Index moment, double time);
  void release(Index moment);

  const Scene& scene_;
  const Index first_call_node_;
  std::vector<double> time_;
  std::vector<Index> waiting_for_;  // How many arcs into it have not fired.
  std::vector<Index> first_arc_;
  std::vector<Arc> arcs_;
  std::vector<Index> known_, ready_, taken_;
  Index unbroken_ = 0;
};

}  // namespace whywait::analysis
