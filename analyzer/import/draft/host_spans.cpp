#include <algorithm>
#include <tuple>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import {
namespace {

using model::HostSpan;

/// Samples come at uneven intervals, but not this many times as often as on average.
constexpr Time kDensestSamples = 16;

/// For a trace that does not state it.
Time period_of(const std::vector<HostSpan>& spans) {
  std::vector<Time> periods;
  for (const HostSpan& span : spans) {
    if (span.samples > 1) periods.push_back((span.end - span.start) / (span.samples - 1));
  }
  return sampling_period(middle_of(std::move(periods)));
}

/// Afterwards a span's samples stand for about as long as it lasts, so their sums cannot overflow.
void bound_samples(model::Host& host) {
  if (host.period == 0) host.period = period_of(host.spans);
  if (host.period == 0) std::erase_if(host.spans, [](const HostSpan& span) { return span.samples > 0; });
  bool sampled = false;
  for (HostSpan& span : host.spans) {
    if (span.samples == 0) continue;
    sampled = true;
    span.samples =
        static_cast<Index>(std::min<Time>(span.samples, 2 + (span.end - span.start) * kDensestSamples / host.period));
  }
  if (!sampled) host.period = 0;
}

bool continues(const HostSpan& last, const HostSpan& next, Time period) {
  const auto doing = [](const HostSpan& it) { return std::tie(it.stack, it.state, it.blocked_in, it.holder); };
  if (doing(last) != doing(next)) return false;
  if (last.samples == 0) return next.samples == 0 && last.end == next.start;
  return next.samples == 1 && last.samples < limits::kRecords && next.start - last.end <= period + period / 2;
}

}  // namespace

void flatten_spans(Draft& draft) {
  model::Host& host = draft.process.host;
  std::vector<HostSpan>& spans = host.spans;
  const auto less = [](const HostSpan& a, const HostSpan& b) {
    return std::tie(a.thread, a.start, b.end) < std::tie(b.thread, b.start, a.end);
  };
  if (!std::is_sorted(spans.begin(), spans.end(), less)) std::stable_sort(spans.begin(), spans.end(), less);
  std::size_t kept = 0;
  for (HostSpan span : spans) {
    HostSpan* last = kept > 0 && spans[kept - 1].thread == span.thread ? &spans[kept - 1] : nullptr;
    if (last != nullptr && span.start < last->end) {
      // Timed calls nest, and are sampled too.
      if (last->samples > 0) draft.flaws.count(Flaw::OverlappingSample);
      if (span.end <= last->end) continue;
      span.start = last->end;
    }
    if (last != nullptr && continues(*last, span, host.period)) {
      last->end = span.end;
      last->samples += span.samples;
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
  bound_samples(host);
  std::stable_sort(host.children.begin(), host.children.end(),
                   [](const auto& a, const auto& b) { return std::tie(a.time, a.pid) < std::tie(b.time, b.pid); });
}

}  // namespace whywait::import
