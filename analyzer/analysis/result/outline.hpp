#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// All that a program's timing has to do with other ranks: how soon it reaches each exchange, and the end of each
/// round, once it has left the exchanges before. Moments are numbered from 0, which is the start.
struct Outline {
  struct Edge {
    Index from = 0, to = 0;
    float lag = 0;
  };
  /// A communication kernel or an MPI call. No edge leads to `leaves`: when that is, is for the job to say.
  struct Exchange {
    Index arrives = 0, leaves = 0;
    Index round = 0;
    float stay = 0;  // As recorded, or as a fix expects it.
    Index first_source = 0, sources = 0;
  };

  Index moments = 1;
  std::vector<Edge> edges;
  std::vector<Exchange> exchanges;
  /// What each exchange stands for in the recording, which is several where a fix has merged them. At first these are
  /// the values of `exchange_key`; the job layer puts its own in their place.
  std::vector<Index> sources;
  std::vector<Index> round_ends;
};

inline Index exchange_key(OpId kernel) { return 2 * kernel.row(); }
inline Index exchange_key(CallId last_piece) { return 2 * last_piece.row() + 1; }

/// The last rounds of the steady part, as they are and after each finding.
struct Outlines {
  static constexpr Index kTraced = 0, kUntraced = 1;
  struct Change {
    Index before = kUntraced, after = kUntraced;
    Time gain_low_ns = 0;  // If the other ranks are no hindrance.
  };

  Time start = 0;               // Of moment 0.
  std::vector<Time> borders;    // As recorded: where the first round begins, and then where each ends.
  std::vector<Outline> all;     // Empty if the process exchanges nothing.
  std::vector<Change> changes;  // One for each finding.
};

}  // namespace whywait::analysis
