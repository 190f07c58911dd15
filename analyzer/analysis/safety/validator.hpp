#pragma once

#include "analyzer/analysis/safety/judgement.hpp"

namespace whywait::analysis {

/// Compares programs with what a fix has made of them. Recorded steps and streams have the same ids in both. Added ones
/// do not, and no added step touches data.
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
