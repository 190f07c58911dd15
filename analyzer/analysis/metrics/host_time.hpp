#pragma once

#include <map>

#include "analyzer/analysis/graph/trail.hpp"
#include "analyzer/analysis/result/host_time.hpp"

namespace whywait::analysis {

/// Sums the host's legs of the critical path by the code that ran in them.
class HostTimeTally {
 public:
  /// `slices` may be null.
  HostTimeTally(const Graph& graph, std::vector<HostSlice>* slices) : graph_(graph), slices_(slices) {}

  /// A leg outside CUDA in which no kernel runs.
  void add(const Leg& leg);
  /// The largest first. Nothing if the trace does not show the host.
  std::optional<std::vector<HostTime>> finish(Time steady_ns);

 private:
  struct Sides {
    CallId before = kNone, after = kNone;
  };
  struct Row {
    Sides sides;
    std::map<DeedId, double> times;
    double total = 0;
  };
  /// Time that no sample fell into, and that a pool's samples stand for.
  struct Pooled {
    const HostProfile::Pool* pool = nullptr;
    Sides sides;
    double time = 0;
  };

  /// `deed` is none for time of which nothing is known.
  Index row_of(DeedId deed, Sides sides);
  Index count(DeedId deed, Sides sides, double time);
  void draw(Index row, Interval when, OpId waiter);
  HostTime word(const Row& row) const;

  const Graph& graph_;
  std::vector<HostSlice>* slices_;
  std::map<std::tuple<model::HostState, std::uint64_t, std::uint64_t, model::StringId>, Index> known_;
  std::vector<Row> rows_;
  // In the order in which they were met: sums in the order of the addresses would differ from run to run.
  std::vector<Pooled> pooled_;
  std::map<const HostProfile::Pool*, std::size_t> row_of_pool_;
};

}  // namespace whywait::analysis
