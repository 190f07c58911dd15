#pragma once

#include "analyzer/analysis/safety/touches.hpp"

namespace whywait::analysis {

/// Follows a program in order, and says which memory stands for each recorded buffer once a fix has made two of one,
/// or one of many by allocating it outside the loop.
class Aliases {
 public:
  Aliases(const Graph& graph, const Program& program);

  /// `touches` are those of one step, as recorded.
  void rename(const GpuWork& work, std::span<Touch> touches);
  bool is_kept(model::BufferId buffer) const { return kept_.contains(buffer); }

  std::map<StepId, std::pair<Refill, StepId>> refills;

 private:
  /// A range that two buffers take turns to hold.
  struct Pair {
    std::uint64_t start = 0, end = 0;
    Touch::Key key = 0;        // Of the one that holds it now.
    StepId copy = kNone;       // The copy that has the pair.
    bool awaits_fill = false;  // After a download, until something is given it.
  };
  struct Kept {
    Touch::Key family = 0;
    Touch::Key key = 0;  // 0 until it is used, which shows its stream.
  };

  Pair* pair_at(const Touch& touch);
  void take_turn(const Touch& touch, bool awaits_fill);
  bool overwrites_whole(const Touch& touch) const;
  void judge(StepId copy, Refill refill, StepId reader);

  const Graph& graph_;
  const Program& program_;
  std::map<model::BufferId, Kept> kept_;
  std::map<std::pair<Touch::Key, std::uint64_t>, Pair> pairs_;  // By buffer and start.
  std::map<Touch::Key, bool> turns_;
  std::map<Touch::Key, Touch::Key> holders_;  // For each of a pair, the buffer whose data it has.
};

}  // namespace whywait::analysis
