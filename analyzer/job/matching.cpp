#include "analyzer/job/matching.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::job {
namespace {

constexpr std::int64_t kGapsCompared = 96;
constexpr std::int64_t kLeastGapsToShift = 8;
constexpr std::int64_t kFarthestShift = 256;
constexpr double kClearlyBest = 3;        // How much worse the next best shift must fit.
constexpr double kEndJitterNs = 10'000;   // Peers leave this far apart at any size of collective...
constexpr double kEndJitterShare = 0.25;  // ...or this share of its length.
constexpr int kMostLoneLeaders = 8;       // After these, the remaining ranks are taken not to pair up either.

/// A series whose call `row + shift` is its group leader's call `row`.
struct Peer {
  Series* series = nullptr;
  std::int64_t shift = 0;
};

std::int64_t kept(const Series& series) { return static_cast<std::int64_t>(series.calls.size()); }

struct Fit {
  std::int64_t gaps = 0;
  double disagreement_ns = 0;
  double length_ns = 0;
};

/// How well the times from one end to the next agree, which neither an offset nor a drift of the clocks disturbs.
Fit fit_of(const Series& leader, const Series& other, std::int64_t shift) {
  const std::int64_t from = std::max<std::int64_t>(0, -shift), to = std::min(kept(leader), kept(other) - shift);
  std::vector<double> disagreements, lengths;
  for (std::int64_t row = from + 1; row < to && std::ssize(lengths) < kGapsCompared; ++row) {
    const Interval *ours = &leader.calls[row], *theirs = &other.calls[row + shift];
    if (std::min({ours[0].length(), ours[-1].length(), theirs[0].length(), theirs[-1].length()}) == 0) continue;
    disagreements.push_back(
        std::abs(static_cast<double>((ours[0].end - ours[-1].end) - (theirs[0].end - theirs[-1].end))));
    lengths.push_back(static_cast<double>(std::max(ours[0].length(), theirs[0].length())));
  }
  return {std::ssize(lengths), analysis::quantile(disagreements, 0.6), analysis::median(lengths)};
}

bool ends_together(const Fit& fit) {
  return fit.disagreement_ns <= std::max(kEndJitterNs, kEndJitterShare * fit.length_ns);
}

/// For recordings that began or ended at different calls: the one shift under which the ends clearly agree.
std::optional<std::int64_t> search_shift(const Series& leader, const Series& other) {
  std::optional<std::int64_t> best;
  Fit best_fit;
  double runner_up = HUGE_VAL;
  const std::int64_t least_gaps = std::max(kLeastGapsToShift, std::min({kGapsCompared, kept(leader), kept(other)}) / 2);
  for (std::int64_t shift = -kFarthestShift; shift <= kFarthestShift; ++shift) {
    const Fit fit = fit_of(leader, other, shift);
    if (fit.gaps < least_gaps) continue;
    const bool better = !best || fit.disagreement_ns < best_fit.disagreement_ns;
    if (best) runner_up = std::min(runner_up, std::max(fit.disagreement_ns, best_fit.disagreement_ns));
    if (better) best = shift, best_fit = fit;
  }
  return ends_together(best_fit) && runner_up > kClearlyBest * best_fit.disagreement_ns ? best : std::nullopt;
}

std::optional<std::int64_t> find_shift(const Series& leader, const Series& other, bool may_search) {
  if (leader.in_trace == other.in_trace) {
    const auto shift = static_cast<std::int64_t>(leader.first - other.first);
    if (shift > -kept(leader) && shift < kept(other) && ends_together(fit_of(leader, other, shift))) return shift;
  }
  return may_search ? search_shift(leader, other) : std::nullopt;
}

void split_group(const std::vector<Peer>& group) {
  std::int64_t from = 0, to = kept(*group.front().series);
  for (const Peer& peer : group) {
    from = std::max(from, -peer.shift);
    to = std::min(to, kept(*peer.series) - peer.shift);
  }
  std::vector<double> stayed(group.size());
  double transfer = 0;
  std::uint64_t matched = 0;
  for (std::int64_t row = from; row < to; ++row) {
    const auto stay = [&](const Peer& peer) { return peer.series->calls[row + peer.shift].length(); };
    const auto [last, first] = std::minmax_element(group.begin(), group.end(),
                                                   [&](const Peer& a, const Peer& b) { return stay(a) < stay(b); });
    if (stay(*last) == 0) continue;  // Outside someone's steady part.
    ++matched;
    last->series->came_last += stay(*last) < stay(*first);
    transfer += static_cast<double>(stay(*last));
    for (std::size_t at = 0; at < group.size(); ++at) stayed[at] += static_cast<double>(stay(group[at]));
  }
  if (matched == 0) return;
  for (std::size_t at = 0; at < group.size(); ++at) {
    Series& series = *group[at].series;
    series.matched = matched;
    series.waiting_ns = std::llround((1 - transfer / stayed[at]) * static_cast<double>(series.total_ns));
  }
}

}  // namespace

void split_waiting(std::span<Series* const> participants) {
  std::vector<Series*> left;
  for (Series* series : participants) {
    if (!series->calls.empty()) left.push_back(series);
  }
  if (left.size() < participants.size() &&
      std::any_of(participants.begin(), participants.end(), [](const Series* series) { return series->waiting_ns; }))
    return;  // A whole job's saved result keeps the split, and not the calls.
  for (Series* series : left) series->waiting_ns.reset(), series->matched = series->came_last = 0;

  // The trace does not name communicators: those that leave together are taken to be one.
  for (int lone = 0, leaders = 0; left.size() > 1 && lone < kMostLoneLeaders; ++leaders) {
    std::vector<Peer> group{{left.front()}};
    std::vector<Series*> others;
    for (auto other = left.begin() + 1; other != left.end(); ++other) {
      if (const auto shift = find_shift(*left.front(), **other, leaders < 2)) {
        group.push_back({*other, *shift});
      } else {
        others.push_back(*other);
      }
    }
    lone += group.size() == 1;
    if (group.size() > 1) split_group(group);
    left = std::move(others);
  }
}

}  // namespace whywait::job
