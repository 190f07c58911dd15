#include "analyzer/report/html/framing.hpp"

#include <algorithm>

#include "analyzer/report/timeline/lanes.hpp"

namespace whywait::report {
namespace {

using model::Interval;
using model::kNone;
using model::Time;

constexpr Time kShortestWaitShown = 1'000;
// A wait that is a smaller part of the view than this is hard to see.
constexpr Time kMostViewsPerWait = 40;

/// The wait, and where its arrows start and end.
Interval extent_of(const model::Process& process, const analysis::SeenWait& worst, bool through_call) {
  Interval extent = worst.when;
  const auto hold = [&](Time moment) { extent = {std::min(extent.start, moment), std::max(extent.end, moment)}; };
  if (worst.waiter != kNone) hold(process.ops.start[worst.waiter]);
  if (worst.blocker != kNone) hold(std::min(process.ops.end[worst.blocker], extent.end));
  if (through_call) hold(process.calls.end[worst.call]);
  return extent;
}

/// The replayed iteration that holds the wait, or all that was replayed, unless the wait would be lost in it.
Interval view_of(const analysis::Result& result, const analysis::Finding& finding, Interval extent) {
  const Time length = std::max(extent.length(), kShortestWaitShown);
  const Interval replayed = finding.preview ? finding.preview->recorded : extent;
  const Time middle =
      std::clamp(extent.start + extent.length() / 2, replayed.start, std::max(replayed.start, replayed.end - 1));
  const auto holds = [&](Interval span) { return span.start <= middle && middle < span.end; };
  Interval whole = replayed;
  if (result.iterations) {
    const auto found = std::find_if(result.iterations->spans.begin(), result.iterations->spans.end(), holds);
    if (found != result.iterations->spans.end()) whole = *found;
  }
  if (whole.length() / kMostViewsPerWait <= length) return analysis::hull_of(whole, extent);
  return {extent.start - 2 * length, extent.end + 2 * length};
}

}  // namespace

Framing frame_finding(const model::Process& process, const analysis::Result& result, const analysis::Finding& finding) {
  const analysis::SeenWait& worst = finding.worst;
  const bool through_call = worst.call != kNone && (is_late(finding.cause) || worst.blocker == kNone);
  Framing framing{.view = view_of(result, finding, extent_of(process, worst, through_call))};
  // Where many calls add up to the wait, the blocker only marks the first of them.
  const bool many_calls =
      finding.cause == analysis::Cause::LaunchOverhead || finding.cause == analysis::Cause::SmallCopies;
  for (const model::Index item : {many_calls && through_call ? kNone : worst.blocker.row(),
                                  through_call ? call_item(process, worst.call) : kNone, worst.waiter.row()}) {
    if (item != kNone && std::count(framing.chain.begin(), framing.chain.end(), item) == 0)
      framing.chain.push_back(item);
  }
  if (!finding.preview) return framing;
  framing.anchor = finding.preview->recorded.start;
  if (framing.view.start <= framing.anchor) return framing;

  // Lining up on the operation that waited, or a later one, would hide the gain.
  const analysis::Preview::Operation* first = nullptr;
  const auto start = [&](const analysis::Preview::Operation& row) { return process.ops.start[row.op]; };
  const auto rank = [&](const analysis::Preview::Operation& row) {
    return std::pair(start(row) < framing.view.start, std::abs(start(row) - framing.view.start));
  };
  for (const analysis::Preview::Operation& row : finding.preview->operations) {
    if (row.op == worst.waiter || start(row) >= worst.when.end) continue;
    if (first == nullptr || rank(row) < rank(*first)) first = &row;
  }
  if (first == nullptr) return framing;
  framing.anchor = start(*first);
  framing.shift = framing.anchor - first->when.start;
  return framing;
}

}  // namespace whywait::report
