#include "analyzer/job/matching.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/job/channels.hpp"
#include "analyzer/model/words.hpp"

namespace whywait::job {
namespace {

constexpr std::int64_t kGapsCompared = 96;
constexpr std::int64_t kLeastGapsToShift = 8;
constexpr std::int64_t kFarthestShift = 256;
constexpr double kClearlyBest = 3;        // How much worse the next best shift must fit.
constexpr double kEndJitterNs = 10'000;   // Peers leave this far apart at any size of collective...
constexpr double kEndJitterShare = 0.25;  // ...or this share of its length.
constexpr int kMostLoneLeaders = 8;       // After these, the remaining ranks are taken not to pair up either.

/// A channel, and when each of its parts was completed.
struct Track {
  Match::Side side;
  std::vector<Interval> calls;
};

std::int64_t kept(const Track& track) { return std::ssize(track.calls); }

struct Fit {
  std::int64_t gaps = 0;
  double disagreement_ns = 0;
  double length_ns = 0;
};

/// How well the times from one end to the next agree, which neither an offset nor a drift of the clocks disturbs.
Fit fit_of(const Track& leader, const Track& other, std::int64_t shift) {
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
std::optional<std::int64_t> search_shift(const Track& leader, const Track& other) {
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

class Matcher {
 public:
  explicit Matcher(const std::vector<Member>& members) : members_(members) {}

  Matches run() {
    std::map<Channel::Name, std::vector<Match::Side>> named;
    std::map<std::tuple<std::string, std::string, std::optional<std::uint64_t>, int>, std::vector<Match::Side>> unnamed;
    for (Index member = 0; member < members_.size(); ++member) {
      const Communication& communication = members_[member].communication;
      std::set<Index> identified;
      for (const Channel& channel : communication.channels) {
        named[channel.name].push_back({member, &channel});
        for (const Channel::Part& part : channel.parts) identified.insert(part.completed / kCallsKept);
      }
      for (Index row = 0; row < communication.series.size(); ++row) {
        const Series& series = communication.series[row];
        if (identified.contains(row) || series.calls.empty() || !holds_until_peers_come(series)) continue;
        unnamed[{series.name, series.where, series.communicator, series.lane}].push_back(
            {member, &out_.unnamed.emplace_back(channel_of_series(series, row))});
      }
    }
    for (const auto& [name, sides] : named) pair(sides, true);
    for (const auto& [name, sides] : unnamed) pair(sides, false);
    return std::move(out_);
  }

 private:
  Track track_of(Match::Side side) const {
    Track track{side};
    for (const Channel::Part& part : side.channel->parts)
      track.calls.push_back(part.completed == kNone ? Interval{}
                                                    : members_[side.member].communication.call(part.completed));
    return track;
  }

  /// Adds the other to the match, if it belongs there.
  static bool join(Match& match, const Track& leader, const Track& other, bool is_named, bool may_search) {
    const Channel &ours = *leader.side.channel, &theirs = *other.side.channel;
    const bool numbered = ours.numbered && theirs.numbered, count_alike = numbered || ours.total == theirs.total;
    const auto counted = static_cast<std::int64_t>(ours.first - theirs.first);
    const bool overlap = count_alike && counted > -kept(leader) && counted < kept(other);
    std::optional<std::int64_t> shift;
    if (overlap && ends_together(fit_of(leader, other, counted))) shift = counted;
    if (!shift && !numbered && may_search) shift = search_shift(leader, other);
    if (!shift && !(overlap && is_named)) return false;
    match.leave_together &= shift.has_value();
    match.sides.push_back({other.side.member, &theirs, shift.value_or(counted)});
    return true;
  }

  void pair(std::vector<Match::Side> left, bool is_named) {
    for (int lone = 0, leaders = 0; left.size() > 1 && lone < kMostLoneLeaders; ++leaders) {
      const Track leader = track_of(left.front());
      Match match{{left.front()}, true};
      std::vector<Match::Side> others;
      for (const Match::Side& other : std::span(left).subspan(1)) {
        if (!join(match, leader, track_of(other), is_named, leaders < 2)) others.push_back(other);
      }
      lone += match.sides.size() == 1;
      if (match.sides.size() > 1) out_.all.push_back(std::move(match));
      left = std::move(others);
    }
  }

  const std::vector<Member>& members_;
  Matches out_;
};

bool agree(const Channel::Part& one, const Channel::Part& other) {
  if (is_one_to_one(one.pattern)) return is_one_to_one(other.pattern) && one.pattern != other.pattern;
  const bool has_one_size = one.pattern == model::Pattern::AllReduce || one.pattern == model::Pattern::Broadcast;
  return one.pattern == other.pattern && (!has_one_size || one.bytes == other.bytes);
}

}  // namespace

std::vector<Match::Party> Match::parties(std::size_t row) const {
  std::vector<Party> all;
  for (const auto& [member, channel, shift] : sides) {
    const auto own = static_cast<std::size_t>(static_cast<std::int64_t>(row) + shift);
    if (own >= channel->parts.size() || channel->parts[own].posted == kNone ||
        (!all.empty() && !agree(*all.front().part, channel->parts[own])))
      return {};
    all.push_back({member, &channel->parts[own]});
  }
  return all;
}

Matches match_channels(const std::vector<Member>& members) { return Matcher(members).run(); }

bool holds_until_peers_come(const Series& series) {
  if (series.device) return !series.is_peer_copy();
  return starts_with_any(
      series.name,
      "MPI_All MPI_Barrier MPI_Neighbor_ MPI_Reduce_scatter MPI_Sendrecv MPI_Waitall MPI_Testall MPI_Win_fence");
}

}  // namespace whywait::job
