#include "analyzer/report/timeline/timeline.hpp"

#include <algorithm>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::report {
namespace {

using analysis::IntervalSet;
using model::Interval;
using model::Time;

Interval recorded_span(const model::Process& process) {
  Interval span{process.ops.start.front(), *std::max_element(process.ops.end.begin(), process.ops.end.end())};
  if (process.calls.size() > 0) {
    span.start = std::min(span.start, process.calls.start.front());
    span.end = std::max(span.end, *std::max_element(process.calls.end.begin(), process.calls.end.end()));
  }
  span.end = std::max(span.end, span.start + 1);
  return span;
}

std::uint64_t starts_in(const std::vector<Time>& starts, const IntervalSet& stretches) {
  std::uint64_t count = 0;
  for (const Interval& part : stretches.parts()) {
    count += std::upper_bound(starts.begin(), starts.end(), part.end) -
             std::lower_bound(starts.begin(), starts.end(), part.start);
  }
  return count;
}

std::uint64_t items_in(const model::Process& process, const IntervalSet& stretches) {
  const auto first_after = [&](Time moment) {
    return std::partition_point(process.ranges.begin(), process.ranges.end(),
                                [&](const model::Range& range) { return range.start <= moment; });
  };
  std::uint64_t items = starts_in(process.ops.start, stretches) + starts_in(process.calls.start, stretches);
  for (const Interval& part : stretches.parts()) items += first_after(part.end) - first_after(part.start - 1);
  return items;
}

/// The widest stretches of one radius around the moments of interest that hold at most `most_items`.
IntervalSet choose_stretches(const model::Process& process, const analysis::Result& result, Interval span,
                             std::uint64_t most_items) {
  std::vector<Time> moments{result.sketch.span.start};
  for (const analysis::Finding& finding : result.findings) {
    // A wait is drawn with both its ends: what it waited for may have started long before.
    moments.insert(moments.end(), {finding.worst.when.start, finding.worst.when.end});
    if (finding.worst.waiter != model::kNone) moments.push_back(process.ops.start[finding.worst.waiter]);
    if (finding.worst.blocker != model::kNone) moments.push_back(process.ops.end[finding.worst.blocker]);
    if (finding.worst.call != model::kNone) moments.push_back(process.calls.end[finding.worst.call]);
  }
  const auto around = [&](Time radius) {
    std::vector<Interval> parts;
    for (Time moment : moments) {
      moment = std::clamp(moment, span.start, span.end);
      parts.push_back({std::max(span.start, moment - radius), std::min(span.end, moment + radius)});
    }
    return IntervalSet(std::move(parts));
  };
  Time fits = 1, too_wide = span.length() + 1;
  while (too_wide - fits > 1) {
    const Time radius = fits + (too_wide - fits) / 2;
    (items_in(process, around(radius)) <= most_items ? fits : too_wide) = radius;
  }
  return around(fits);
}

}  // namespace

Timeline make_timeline(const model::Process& process, const analysis::Result& result, const analysis::Detail& detail,
                       std::uint64_t most_items) {
  if (process.ops.size() == 0) return {.left_out = {result.verdict.text()}};
  Timeline timeline{.span = recorded_span(process)};
  timeline.shown = choose_stretches(process, result, timeline.span, most_items);
  timeline.items = items_in(process, timeline.shown);
  Labels labels(process, timeline.labels);
  timeline.lanes = recorded_lanes(process, result, detail, timeline.shown, labels);

  if (timeline.shown.length() < timeline.span.length()) {
    timeline.left_out.push_back(
        format("To keep this file small, the timeline holds {} of the {} ({} of the time), from around {}a typical "
               "stretch. The rest is left out of the timeline only: every figure covers it.",
               count_text(starts_in(process.ops.start, timeline.shown), "operation"),
               count_text(process.ops.size(), "recorded", "recorded"),
               percent_text(analysis::share_of(timeline.shown.length(), timeline.span.length())),
               result.findings.empty() ? "" : "each finding's worst instance and "));
  }
  for (const Lane& lane : timeline.lanes) {
    if (lane.crowded_out == 0) continue;
    timeline.left_out.push_back(format("{}, {}{}{}: {} left out, where more than {} overlap.", lane.group, lane.name,
                                       lane.note.empty() ? "" : " ", lane.note,
                                       count_text(lane.crowded_out, "slice is", "slices are"), lane.rows.size()));
  }
  return timeline;
}

}  // namespace whywait::report
