#pragma once

#include <map>
#include <set>

#include "analyzer/analysis/edit/mend.hpp"
#include "analyzer/analysis/result/finding.hpp"
#include "analyzer/analysis/safety/touches.hpp"

namespace whywait::analysis {

/// A step as a report names it: an operation, a call, or the host work that follows a call.
struct StepName {
  CallId call = kNone;
  OpId op = kNone;
  bool host_work = false;
  const model::Use* use = nullptr;  // What it is given, where that is the point.
};

StepName name_step(const Program& program, StepId step, const model::Use* use = nullptr);

/// Equal for steps of one line that do the same.
using Likeness = std::array<std::uint64_t, 2>;
Likeness likeness_of(const Graph& graph, const Program& program, StepId step);

/// Like pairs of steps that were ordered and no longer are.
struct LostPair {
  StepName first, second;
  double count = 0;
  bool checked = false;  // Against their buffers, at least once.
};

/// A lost pair that may share data.
struct Suspect {
  Suspicion suspicion = Suspicion::Constness;
  StepName first, second;  // Of a suspicion that is about one step, that one comes first.
};

/// Something that a graph would freeze, and that changes from one launch of it to the next.
struct ChangingArgument {
  OpId op = kNone;
  unsigned parameter = 0;
  bool is_address = false;
};

/// A way in which a step may get other data than before, and that the trace cannot settle.
enum class Doubt : std::uint8_t {
  SecondBuffer,
  SecondSource,
  MergedCopies,
  MergedNeighbours,
  Chunks,
  SameSource,
  RoundTrip,
  UnreadDownload,
  ResultAfterCopy,
  ResultARoundLater,
  RarerTest,
  ParallelTasks,
  Bucket,
  LaterWait,
  Interior,
  // Those above are each about one line's data.
  FrozenArguments,
  PartlySeenArguments,
  StaticArrays,
  KeptModule,
  SharedContext,
  UnseenOrderings,
  TooWide,
};

/// A reason for which a change is not offered at all, from the most telling.
enum class Objection : std::uint8_t {
  CapturesWait,
  CapturesChanges,
  CapturesArgument,
  DropsNeededWait,
  PartsCollective,
  PartsKernels,
  BucketsDependent,
  ReadsOtherBuffer,
  // A wait or a second buffer may mend these.
  Races,
  ReusesBlock,
  RefillsHostBuffer,
};

/// What the validator has found. Only it makes one, so no fix can say how safe it is.
class Judgement {
 public:
  struct Refusal {
    Need need;
    StepName first, second;
    unsigned parameter = 0;  // Of an argument that cannot be captured.
  };
  using Refusals = std::map<Objection, Refusal>;  // The first of each kind.

  Safety safety() const;
  /// The most frequent come first.
  std::vector<LostPair> lost() const;
  std::vector<Suspect> suspects() const;
  std::vector<ChangingArgument> changing_arguments() const;
  const std::map<Doubt, StepName>& doubts() const { return doubts_; }
  /// Whether it is also about other data than that of the step that it names.
  bool holds_for_others(Doubt doubt) const { return widespread_.contains(doubt); }
  const std::set<Remedy>& remedies() const { return remedies_; }
  bool refused() const { return !refusals_.empty(); }
  const Refusals& refusals() const { return refusals_; }
  /// What to try next against its races: the first kind of second buffer that would help if those are wanted, or else
  /// waits. Nothing if it is refused for more than races.
  Mends mends(bool with_buffers) const;

 private:
  friend class Validator;
  friend class Comparison;
  friend class DataCheck;
  friend class SharingCheck;
  Judgement() = default;

  void doubt(Doubt doubt, StepName name) { doubts_.try_emplace(doubt, name); }
  void refuse(Objection objection, StepName first, StepName second, Need need = Need::None) {
    refusals_.try_emplace(objection, Refusal{need, first, second});
  }

  std::map<std::pair<Likeness, Likeness>, LostPair> lost_;
  std::map<std::tuple<Suspicion, Likeness, Likeness>, Suspect> suspects_;
  std::map<std::pair<Likeness, unsigned>, ChangingArgument> changing_;
  std::map<Doubt, StepName> doubts_;
  std::set<Doubt> widespread_;
  std::set<Remedy> remedies_;  // Those that have a condition.
  Refusals refusals_;
  Mends mends_;
  bool adds_buffer_ = false;
};

}  // namespace whywait::analysis
