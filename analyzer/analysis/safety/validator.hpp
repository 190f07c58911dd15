#pragma once

#include <map>

#include "analyzer/analysis/program/program.hpp"
#include "analyzer/analysis/result/finding.hpp"

namespace whywait::analysis {

/// A step as a report names it: an operation, a call, or the host work that follows a call.
struct StepName {
  CallId call = kNone;
  OpId op = kNone;
  bool host_work = false;
};

/// Like pairs of steps that were ordered and no longer are.
struct LostPair {
  StepName first, second;
  double count = 0;
};

/// A way in which a step may get other data than before, and that the trace cannot settle.
enum class Doubt : std::uint8_t {
  SecondBuffer,
  MergedCopies,
  FrozenArguments,
  KeptModule,
  SharedContext,
  UnseenOrderings,
  TooWide,
};

/// A reason for which a change is not offered at all, from the most telling.
enum class Objection : std::uint8_t { CapturesWait, CapturesChanges, DropsNeededWait, PartsCollective, PartsKernels };

/// What the validator has found. Only it makes one, so no fix can say how safe it is.
class Judgement {
 public:
  struct Refusal {
    Need need;
    StepName first, second;
  };
  using Refusals = std::map<Objection, Refusal>;  // The first of each kind.

  Safety safety() const {
    return lost_.empty() && doubts_.empty() && !refused() ? Safety::KeepsOrder : Safety::Unchecked;
  }
  /// The most frequent come first.
  std::vector<LostPair> lost() const;
  const std::map<Doubt, StepName>& doubts() const { return doubts_; }
  bool refused() const { return !refusals_.empty(); }
  const Refusals& refusals() const { return refusals_; }

 private:
  friend class Validator;
  friend class Comparison;
  Judgement() = default;

  using Likeness = std::array<std::uint64_t, 4>;
  std::map<Likeness, LostPair> lost_;
  std::map<Doubt, StepName> doubts_;
  Refusals refusals_;
};

/// Compares programs with what a fix has made of them.
class Validator {
 public:
  explicit Validator(const Graph& graph) : graph_(graph) {}

  void compare(const Program& before, const Program& after);
  const Judgement& judgement() const { return judgement_; }

 private:
  const Graph& graph_;
  Judgement judgement_;
};

}  // namespace whywait::analysis
