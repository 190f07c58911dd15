#include "analyzer/analysis/program/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

// Sizes count calls and operations.
constexpr Index kSampleSize = 24'000;
constexpr Index kLongestStretch = 48'000;  // A longer iteration is cut.
constexpr Index kUndrainedStretch = 8'000;
// Iterations that end in a wait are joined too, since a fix may let one run into the next.
constexpr Index kDrainedStretch = 1'000, kMostDrainedRounds = 32;
constexpr std::size_t kMostStretches = 256;
constexpr Index kSeamSize = 2'000;          // On either side.
constexpr Index kBurstSampleSize = 12'000;  // Likewise.

/// A stretch that may be picked.
struct SizedStretch {
  Stretch stretch;
  Index size = 0;
  Time counted = 0;  // Of its span, what belongs to the steady part.
  Index rounds = 1;

  double pace() const { return static_cast<double>(counted) / std::max<Index>(size, 1); }
};

bool closed(const Graph& graph, const Window& window, Interval issue) {
  const auto first = window.closing.begin() + first_call_from(graph.process, issue.start).row();
  const auto last = window.closing.begin() + first_call_from(graph.process, issue.end).row();
  return std::find(first, last, true) != last;
}

bool runs_into(const Graph& graph, const Window& window, const Stretch& earlier, const Stretch& later) {
  const Interval between{earlier.issue.end, later.issue.start};
  if (between.length() > 0 && work_end(graph, between) != kNoWork) return false;
  if (earlier.span.end > later.issue.start + kClockSlack) return true;
  // A host that merely lags behind the GPU would run ahead of it after a fix.
  return later.span.start - earlier.span.end <= earlier.span.length() / 10 && !closed(graph, window, earlier.issue);
}

/// A thread that starts or wakes between two iterations would be held to the time at which it was seen to.
bool has_one_thread(const Graph& graph, Interval issue) {
  const IdRange<CallId> calls = calls_in(graph.process, issue);
  for (const CallId call : calls) {
    if (graph.calls.thread[call] != graph.calls.thread[calls.first]) return false;
  }
  return true;
}

/// One that is much slower or faster stays apart, so that the sample can give it its due.
bool follows_in_loop(const Graph& graph, const Window& window, const SizedStretch& run, const Stretch& later,
                     Index size) {
  const Time length = later.span.length(), usual = run.counted / run.rounds;
  return window.iterations_fill && run.rounds < kMostDrainedRounds && run.size + size <= kDrainedStretch &&
         later.span.start - run.stretch.span.end <= length / 20 && length < 3 * usual && usual < 3 * length &&
         has_one_thread(graph, {run.stretch.issue.start, later.issue.end});
}

std::vector<Stretch> cut_long(const Graph& graph, const Stretch& stretch) {
  std::vector<Interval> issues{stretch.issue};
  Index size = 0;
  for (CallId call = first_call_from(graph.process, stretch.issue.start);
       call < graph.calls.end_id() && graph.calls.start[call] < stretch.issue.end; ++call) {
    const bool drained = call > CallId(0) && graph.stood_still(call - 1);
    if (size >= (drained ? kUndrainedStretch / 2 : kUndrainedStretch) &&
        graph.calls.start[call] > issues.back().start) {
      issues.back().end = graph.calls.start[call];
      issues.push_back({graph.calls.start[call], stretch.issue.end});
      size = 0;
    }
    size += 1 + graph.order.ops_of(call).size();
  }
  std::vector<Stretch> parts = make_stretches(graph, issues);
  for (Stretch& part : parts) {
    part.span = {std::max(part.span.start, stretch.span.start), std::max(part.span.end, stretch.span.start)};
  }
  return parts;
}

std::vector<SizedStretch> cut_and_join(const Graph& graph, const Window& window, std::span<const Stretch> stretches) {
  std::vector<SizedStretch> sized;
  const Stretch* previous = nullptr;
  for (const Stretch& stretch : stretches) {
    const Index size = size_of(graph, stretch.issue);
    if (size > kLongestStretch) {
      for (const Stretch& part : cut_long(graph, stretch)) {
        sized.push_back({part, size_of(graph, part.issue), window.all.within(part.span)});
      }
    } else if (previous != nullptr && sized.back().size + size <= kUndrainedStretch &&
               (runs_into(graph, window, *previous, stretch) ||
                follows_in_loop(graph, window, sized.back(), stretch, size))) {
      SizedStretch& one = sized.back();
      one.stretch.issue.end = stretch.issue.end;
      one.stretch.span.end = stretch.span.end;
      one.size += size;
      ++one.rounds;
      one.counted += window.all.within(stretch.span);
    } else {
      sized.push_back({stretch, size, window.all.within(stretch.span)});
    }
    previous = &stretch;
  }
  std::erase_if(sized, [](const SizedStretch& one) { return one.counted <= 0; });
  return sized;
}

/// Up to `most` on either side of the call, and within `limits`.
Interval issue_around(const Graph& graph, CallId middle, Index most, IdRange<CallId> limits) {
  CallId first = middle, last = middle;
  const auto size = [&](CallId from, CallId to) {
    return to - from + graph.order.first_op[to] - graph.order.first_op[from];
  };
  while (first > limits.first && size(first, middle) < most) --first;
  while (last + 1 < limits.last && size(middle, last) < most) ++last;
  return {graph.calls.start[first], graph.calls.start[last] + 1};
}

std::vector<SampledStretch> unweighted(const Graph& graph, std::vector<Interval> issues) {
  std::vector<SampledStretch> stretches;
  for (const Stretch& stretch : make_stretches(graph, IntervalSet(std::move(issues)).parts()))
    stretches.push_back({stretch, 0});
  return stretches;
}

}  // namespace

Index size_of(const Graph& graph, Interval issue) {
  const CallId first = first_call_from(graph.process, issue.start), last = first_call_from(graph.process, issue.end);
  return last - first + graph.order.first_op[last] - graph.order.first_op[first];
}

std::vector<SampledStretch> sample_stretches(const Graph& graph, const Window& window,
                                             std::span<const Stretch> stretches) {
  std::vector<SizedStretch> sized = cut_and_join(graph, window, stretches);
  double size = 0, time = 0, size_by_time = 0;
  for (const SizedStretch& one : sized) {
    size += one.size;
    time += static_cast<double>(one.counted);
    size_by_time += static_cast<double>(one.counted) * one.size;
  }
  std::vector<SampledStretch> sample;
  const auto take = [&](const SizedStretch& one, double stands_for) {
    sample.push_back({one.stretch, stands_for / static_cast<double>(one.stretch.span.length())});
  };
  if (size <= kSampleSize && sized.size() <= kMostStretches) {
    for (const SizedStretch& one : sized) take(one, static_cast<double>(one.counted));
    return sample;
  }

  const double picks = std::clamp<std::size_t>(
      static_cast<std::size_t>(kSampleSize / std::max(1.0, size_by_time / time)), 1, kMostStretches);
  std::stable_sort(sized.begin(), sized.end(),
                   [](const SizedStretch& a, const SizedStretch& b) { return a.pace() < b.pace(); });
  double passed = 0, picked = 0;
  for (const SizedStretch& one : sized) {
    passed += static_cast<double>(one.counted);
    const double due = std::floor(passed / time * picks + 0.5);
    if (due > picked) take(one, (due - picked) * time / picks);
    picked = due;
  }
  std::sort(sample.begin(), sample.end(), [](const SampledStretch& a, const SampledStretch& b) {
    return a.stretch.issue.start < b.stretch.issue.start;
  });
  return sample;
}

Stretch few_rounds(const Graph& graph, const Window& window, Stretch stretch, Time moment, std::size_t rounds) {
  std::vector<Stretch> inside;
  std::ranges::copy_if(window.iterations, std::back_inserter(inside), [&](const Stretch& iteration) {
    return iteration.issue.start >= stretch.issue.start && iteration.issue.end <= stretch.issue.end;
  });
  if (inside.size() <= rounds || runs_into(graph, window, inside[0], inside[1])) return stretch;
  std::size_t first = 0;
  while (first + rounds < inside.size() && inside[first].span.end <= moment) ++first;
  const Stretch& last = inside[first + rounds - 1];
  return {hull_of(inside[first].issue, last.issue), hull_of(inside[first].span, last.span)};
}

std::vector<SampledStretch> seams_of(const Graph& graph, std::span<const SampledStretch> sample) {
  if (sample.empty() || graph.calls.size() == 0) return {};
  std::vector<Interval> issues;
  for (const Time moment : {sample.front().stretch.issue.start, sample[sample.size() / 2].stretch.issue.start,
                            sample.back().stretch.issue.end}) {
    const CallId middle = std::min(first_call_from(graph.process, moment), graph.calls.end_id() - 1);
    issues.push_back(issue_around(graph, middle, kSeamSize, graph.calls.ids()));
  }
  return unweighted(graph, std::move(issues));
}

SampledStretch seam_around(const Graph& graph, CallId call) {
  const Interval issue = issue_around(graph, call, kSeamSize, graph.calls.ids());
  const std::vector<SampledStretch> seams = unweighted(graph, {issue});
  return seams.empty() ? SampledStretch{{issue, issue}, 0} : seams.front();
}

std::vector<SampledStretch> samples_of_bursts(const Graph& graph, std::span<const IdRange<CallId>> bursts) {
  if (bursts.empty()) return {};
  std::vector<Interval> issues;
  for (const IdRange<CallId> burst : {bursts.front(), bursts[bursts.size() / 2], bursts.back()})
    issues.push_back(issue_around(graph, burst.middle(), kBurstSampleSize, burst));
  return unweighted(graph, std::move(issues));
}

}  // namespace whywait::analysis
