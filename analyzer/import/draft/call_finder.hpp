#pragma once

#include <span>

#include "analyzer/import/draft/draft.hpp"

namespace whywait::import {

/// Finds sorted calls by correlation id. Ids wrap and repeat, so time chooses among the calls that share one.
class CallFinder {
 public:
  CallFinder(const model::Calls& calls, const Table<CallId, Correlation>& correlations);

  /// In order of start.
  std::span<const CallId> all(Correlation correlation) const;
  /// The call that caused a record at this time, or kNone.
  CallId cause(Correlation correlation, Time time) const;

 private:
  const Table<CallId, Time>& start_;
  const Table<CallId, Correlation>& correlations_;
  // Buckets by the id's low bits. Ids mostly rise, so both building and looking up walk memory in order.
  Correlation mask_;
  std::vector<Index> bucket_starts_;
  std::vector<CallId> calls_;
};

}  // namespace whywait::import
