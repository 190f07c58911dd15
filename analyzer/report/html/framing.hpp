#pragma once

#include "analyzer/analysis/result/result.hpp"

namespace whywait::report {

/// How the timeline shows a finding's worst instance.
struct Framing {
  model::Interval view;
  /// The items that its arrows join, from the blocker to the blocked operation.
  std::vector<model::Index> chain;
  /// Gains add up, so the prediction is moved later by `shift` to line up with the recording at `anchor`.
  model::Time anchor = 0;
  model::Time shift = 0;
};

Framing frame_finding(const model::Process& process, const analysis::Result& result, const analysis::Finding& finding);

}  // namespace whywait::report
