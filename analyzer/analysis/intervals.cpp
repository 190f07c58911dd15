#include "analyzer/analysis/intervals.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

auto first_ending_from(const std::vector<Interval>& parts, Time moment) {
  return std::partition_point(parts.begin(), parts.end(), [&](const Interval& part) { return part.end < moment; });
}

/// Visits the overlap of each pair of parts that might have one. It is negative where they have none.
template <typename Visit>
void for_each_common(const IntervalSet& first, const IntervalSet& second, Visit visit) {
  auto a = first.parts().begin();
  auto b = second.parts().begin();
  while (a != first.parts().end() && b != second.parts().end()) {
    visit(Interval{std::max(a->start, b->start), std::min(a->end, b->end)});
    ++(a->end < b->end ? a : b);
  }
}

}  // namespace

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  std::sort(intervals.begin(), intervals.end(), [](const Interval& a, const Interval& b) { return a.start < b.start; });
  for (const Interval& interval : intervals) append(interval);
}

void IntervalSet::append(Interval interval) {
  if (interval.length() <= 0) return;
  if (!parts_.empty() && interval.start <= parts_.back().end) {
    parts_.back().end = std::max(parts_.back().end, interval.end);
  } else {
    parts_.push_back(interval);
  }
}

Time IntervalSet::length() const {
  Time total = 0;
  for (const Interval& part : parts_) total += part.length();
  return total;
}

Time IntervalSet::within(Interval interval) const {
  Time total = 0;
  for (auto part = first_ending_from(parts_, interval.start); part != parts_.end() && part->start < interval.end;
       ++part) {
    total += std::max<Time>(0, std::min(part->end, interval.end) - std::max(part->start, interval.start));
  }
  return total;
}

bool IntervalSet::touches(Interval interval) const {
  const Time has_length = interval.length() > 0 ? 1 : 0;
  const auto part = first_ending_from(parts_, interval.start + has_length);
  return part != parts_.end() && part->start + has_length <= interval.end;
}

Time SetCursor::search(Interval interval) {
  const auto part = first_ending_from(set_->parts(), interval.start + 1);
  part_ = part == set_->parts().end() ? Interval{model::kMaxTime, model::kMaxTime} : *part;
  return set_->within(interval);
}

IntervalSet unite(const IntervalSet& first, const IntervalSet& second) {
  IntervalSet both;
  auto other = second.parts().begin();
  for (const Interval& part : first.parts()) {
    for (; other != second.parts().end() && other->start < part.start; ++other) both.append(*other);
    both.append(part);
  }
  for (; other != second.parts().end(); ++other) both.append(*other);
  return both;
}

IntervalSet intersect(const IntervalSet& first, const IntervalSet& second) {
  IntervalSet common;
  for_each_common(first, second, [&](Interval part) { common.append(part); });
  return common;
}

Time common_length(const IntervalSet& first, const IntervalSet& second) {
  Time total = 0;
  for_each_common(first, second, [&](Interval part) { total += std::max<Time>(0, part.length()); });
  return total;
}

}  // namespace whywait::analysis
