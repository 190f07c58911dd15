#pragma once

#include <span>

#include "analyzer/import/draft/draft.hpp"

namespace whywait::import {

/// Finds sorted calls by correlation id. Ids wrap and repeat, so time chooses among the calls that share one.
class CallFinder {
 public:
  CallFinder(const model::Calls& calls, const std::vector<Correlation>& correlations);

  /// In order of start.
  std::span<const Index> all(Correlation correlation) const;
  /// The call that caused a record at this time, or kNone.
  Index cause(Correlation correlation, Time time) const;

 private:
  const std::vector<Time>& start_;
  const std::vector<Correlation>& correlations_;
  // Buckets by the id's low bits. Ids mostly rise, so both building and looking up walk memory in order.
  Correlation mask_;
  std::vector<Index> bucket_starts_;
  std::vector<Index> calls_;
};

}  // namespace whywait::import
