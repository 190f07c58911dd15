#pragma once

#include <unordered_map>

#include "analyzer/analysis/program/orderings.hpp"

namespace whywait::analysis {

/// Work that leaves no record, such as a prefetch or a host function, passes orderings on between operations.
class UnseenLinks {
 public:
  UnseenLinks(const Program& program, const Orderings& orderings);

  /// An ordering from such work becomes one from the operation that ended last of those which that work follows, or
  /// from none. Any other stays as it is.
  Ordering look_through(Ordering ordering) const;

 private:
  const Program& program_;
  std::unordered_map<StepId, Ordering> latest_;  // Into each piece of such work.
};

}  // namespace whywait::analysis
