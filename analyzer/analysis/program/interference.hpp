#pragma once

#include <map>

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// What a kernel has as its neighbour; nothing for work that slows no kernel in this way.
std::optional<Neighbour> neighbour_kind(model::OpKind kind, std::uint64_t bytes);

/// Compares kernels' times beside communication or a copy with their times alone.
class Interference {
 public:
  Interference(const Graph& graph, const Window& window);

  /// What launches of one kernel that do the same work show.
  struct Measure {
    double alone_ns = 0, beside_ns = 0;  // Medians.
    double speed = 1;                    // While the neighbour runs.
    std::size_t alone = 0, beside = 0;
    OpId neighbour = kNone;  // Of one of them.
  };

  /// Null unless launches like it are seen to be slower beside such a neighbour.
  const Measure* loss_of(OpId kernel, Neighbour neighbour) const;
  /// The neighbour of that kind that ran beside the kernel longest, if any did.
  OpId neighbour_of(OpId kernel, Neighbour neighbour) const;
  /// Sets its speeds beside neighbours.
  void describe(GpuWork& work) const;

 private:
  /// One grid may do any amount of work, but hardly from one place and between the same two kernels.
  using Likeness = std::array<Index, 7>;
  struct Company {
    EnumArray<Neighbour, IntervalSet, kNeighbours> times;
    EnumArray<Neighbour, std::vector<OpId>, kNeighbours> ops;
    IntervalSet crowded;  // Several kernels run.
  };

  Likeness likeness_of(OpId kernel) const;
  const Measure* measure_of(OpId kernel, Neighbour neighbour) const;
  Time time_beside(OpId kernel, Neighbour neighbour) const;
  void find_company();
  void measure(const IntervalSet& steady);

  const Graph& graph_;
  std::vector<Company> devices_;
  std::map<std::pair<Likeness, Neighbour>, Measure> measures_;
  double speed_beside_copies_ = 1;  // Of the kernels that were seen both ways.
};

}  // namespace whywait::analysis
