#include "analyzer/import/draft/call_finder.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

namespace whywait::import {
namespace {

/// The clocks of host and GPU are trusted this far: a call that much later than a record did not cause it.
constexpr Time kMostSkew = 1'000'000'000;
/// Of two calls with one id, the later is taken only if it follows the record as closely as usual skew does.
constexpr Time kUsualSkew = 1'000'000;

}  // namespace

CallFinder::CallFinder(const model::Calls& calls, const Table<CallId, Correlation>& correlations)
    : start_(calls.start),
      correlations_(correlations),
      mask_(std::bit_ceil(calls.size() / 2 + 1) - 1),
      bucket_starts_(std::size_t{mask_} + 2) {
  for (const Correlation id : correlations) bucket_starts_[id & mask_] += id != 0 ? 1 : 0;
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  calls_.resize(bucket_starts_.back());
  for (const CallId call : calls.ids().reversed()) {
    if (correlations[call] != 0) calls_[--bucket_starts_[correlations[call] & mask_]] = call;
  }
  const auto less = [&](CallId a, CallId b) { return std::tie(correlations[a], a) < std::tie(correlations[b], b); };
  for (std::size_t bucket = 0; bucket <= mask_; ++bucket) {
    const auto first = calls_.begin() + bucket_starts_[bucket];
    const auto last = calls_.begin() + bucket_starts_[bucket + 1];
    if (!std::is_sorted(first, last, less)) std::sort(first, last, less);
  }
}

std::span<const CallId> CallFinder::all(Correlation correlation) const {
  const Index bucket = correlation & mask_;
  const auto end = calls_.begin() + bucket_starts_[bucket + 1];
  const auto first = std::partition_point(calls_.begin() + bucket_starts_[bucket], end,
                                          [&](CallId call) { return correlations_[call] < correlation; });
  return {first, std::partition_point(first, end, [&](CallId call) { return correlations_[call] == correlation; })};
}

CallId CallFinder::cause(Correlation correlation, Time time) const {
  const auto calls = all(correlation);
  const auto later =
      std::partition_point(calls.begin(), calls.end(), [&](CallId call) { return start_[call] <= time; });
  const CallId earlier = later == calls.begin() ? kNone : later[-1];
  if (later == calls.end()) return earlier;
  const Time tolerated = earlier == kNone ? kMostSkew : std::min(kUsualSkew, (time - start_[earlier]) / 100);
  return start_[*later] - time < tolerated ? *later : earlier;
}

}  // namespace whywait::import
