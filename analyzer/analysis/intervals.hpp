#pragma once

#include <algorithm>
#include <vector>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// A set of moments, as disjoint half-open intervals in order.
class IntervalSet {
 public:
  IntervalSet() = default;
  /// The union of intervals in any order.
  explicit IntervalSet(std::vector<Interval> intervals);

  /// Adds an interval that starts no earlier than the last one added.
  void append(Interval interval);

  const std::vector<Interval>& parts() const { return parts_; }
  bool empty() const { return parts_.empty(); }
  Time length() const;
  Interval hull() const { return empty() ? Interval{} : Interval{parts_.front().start, parts_.back().end}; }
  /// How much of `interval` is in the set.
  Time within(Interval interval) const;
  /// Whether `interval` shares time with the set or, having no length, lies in it or on its edge.
  bool touches(Interval interval) const;

 private:
  std::vector<Interval> parts_;
};

/// IntervalSet::within for intervals in order of their starts. Most lie in or before the same part as the one before
/// them, and need no search.
class SetCursor {
 public:
  explicit SetCursor(const IntervalSet& set) : set_(&set) {}

  Time within(Interval interval) {
    if (interval.end > part_.end) return search(interval);
    return std::max<Time>(0, interval.end - std::max(interval.start, part_.start));
  }

 private:
  Time search(Interval interval);

  const IntervalSet* set_;
  Interval part_{-model::kMaxTime, -model::kMaxTime};  // No earlier one reaches an interval that is yet to come.
};

/// Measures how much of a set some intervals cover, without keeping them.
class Coverage {
 public:
  explicit Coverage(const IntervalSet& set) : cursor_(set) {}

  /// Adds an interval that starts no earlier than the last one added.
  void append(Interval interval) {
    interval.start = std::max(interval.start, reached_);
    if (interval.length() <= 0) return;
    length_ += cursor_.within(interval);
    reached_ = interval.end;
  }
  Time length() const { return length_; }

 private:
  SetCursor cursor_;
  Time reached_ = -model::kMaxTime;
  Time length_ = 0;
};

inline Interval hull_of(Interval first, Interval second) {
  return {std::min(first.start, second.start), std::max(first.end, second.end)};
}

IntervalSet unite(const IntervalSet& first, const IntervalSet& second);
IntervalSet intersect(const IntervalSet& first, const IntervalSet& second);
/// The length of the intersection, without building it.
Time common_length(const IntervalSet& first, const IntervalSet& second);

}  // namespace whywait::analysis
