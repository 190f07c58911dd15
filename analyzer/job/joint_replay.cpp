#include "analyzer/job/joint_replay.hpp"

#include <cmath>
#include <map>

#include "analyzer/analysis/device/buckets.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/job/longest_paths.hpp"

namespace whywait::job {
namespace {

using analysis::Outline;
using analysis::Outlines;

/// A round is common to the ranks unless it spends this share in exchanges whose peers' outlines do not reach so far.
constexpr double kMostUnjoined = 0.05;
/// With this many, the first is left for the ranks to fall into step after a change.
constexpr Index kRoundsToSpareOne = 3;

std::span<const CallKey> sources_of(const Outline& outline, const Outline::Exchange& exchange) {
  return std::span(outline.sources).subspan(exchange.first_source, exchange.sources);
}

/// The start counts as the first border, though work from before may still be running then.
std::vector<double> borders_of(const Outlines& outlines, const Outline& outline, std::span<const double> times) {
  std::vector<double> borders{times[0] + static_cast<double>(outlines.borders.front() - outlines.start)};
  for (const Index end : outline.round_ends) borders.push_back(std::max(times[end], borders.front()));
  return borders;
}

}  // namespace

JointReplay::JointReplay(const std::vector<Member>& members, const Meetings& meetings)
    : members_(members), meetings_(meetings), transfers_(members, {}) {
  join_meetings();
  for (Index member = 0; member < members.size(); ++member) {
    find_typical_transfers(member);
    rounds_.push_back(find_rounds(member));
  }
}

void JointReplay::join_meetings() {
  ByCall<char> outlined(members_, 0);
  for (Index member = 0; member < members_.size(); ++member) {
    if (outlines(member).all.empty()) continue;
    for (const CallKey call : outlines(member).all[Outlines::kTraced].sources) {
      if (call == kNone) continue;
      const Meetings::Call& known = meetings_.calls[{member, call}];
      outlined[{member, call}] = 1;
      transfers_[{member, call}] = {
          known.matched, static_cast<float>(members_[member].communication.call(call).length() - known.waited)};
    }
  }
  for (const Meeting& meeting : meetings_.all) {
    if (std::ranges::all_of(meeting.givers, [&](Attendee giver) { return outlined[giver] != 0; })) {
      joined_.push_back(&meeting);
    } else {
      for (const Attendee taker : meeting.takers) transfers_[taker].joined = false;
    }
  }
}

void JointReplay::find_typical_transfers(Index member) {
  if (outlines(member).all.empty()) return;
  std::map<std::pair<Index, std::optional<std::uint64_t>>, std::vector<Transfer*>> kinds;
  for (const CallKey call : outlines(member).all[Outlines::kTraced].sources) {
    if (call != kNone && transfers_[{member, call}].joined)
      kinds[{call / kCallsKept, meetings_.calls[{member, call}].bytes}].push_back(&transfers_[{member, call}]);
  }
  for (const auto& [kind, transfers] : kinds) {
    std::vector<float> times;
    for (const Transfer* transfer : transfers) times.push_back(transfer->recorded);
    const float typical = analysis::median(std::move(times));
    for (Transfer* transfer : transfers) transfer->typical = typical;
  }
}

JointReplay::Rounds JointReplay::find_rounds(Index member) {
  if (outlines(member).all.empty()) return {};
  const Outline& outline = outlines(member).all[Outlines::kTraced];
  const std::vector<Time>& borders = outlines(member).borders;
  // Of each round, the time in exchanges that are not joined: those of a kind that is elsewhere, and the others.
  std::vector<std::array<double, 2>> apart(outline.round_ends.size());
  bool meets = false;
  for (const Outline::Exchange& exchange : outline.exchanges) {
    const CallKey call = sources_of(outline, exchange).front();
    if (transfer_of(member, outline, exchange, false)) {
      meets = true;
    } else {
      const bool elsewhere = call != kNone && members_[member].communication.series[call / kCallsKept].matched > 0;
      apart[exchange.round][elsewhere ? 0 : 1] += exchange.stay;
    }
  }
  Rounds best;
  for (Index first = 0, last = 1; meets && last < borders.size(); ++last) {
    if (apart[last - 1][0] > kMostUnjoined * static_cast<double>(borders[last] - borders[last - 1])) first = last;
    if (last - first > best.last - best.first) best = {first, first, last};
  }
  if (best.last - best.first >= kRoundsToSpareOne) ++best.first;
  double unjoined = 0;
  for (Index round = best.first; round < best.last; ++round) unjoined += apart[round][0] + apart[round][1];
  unjoined_ = std::max(
      unjoined_,
      best.last == 0 ? 1 : analysis::share_of(unjoined, static_cast<double>(borders[best.last] - borders[best.first])));
  return best;
}

bool JointReplay::possible() const {
  return std::ranges::any_of(rounds_, [](const Rounds& rounds) { return rounds.last > 0; });
}

double JointReplay::round_ns(Index member) const {
  const auto [pinned, first, last] = rounds_[member];
  return last == 0 ? 0
                   : analysis::share_of(outlines(member).borders[last] - outlines(member).borders[first], last - first);
}

std::optional<double> JointReplay::transfer_of(Index member, const Outline& outline, const Outline::Exchange& exchange,
                                               bool typical) const {
  std::vector<analysis::BucketPiece> pieces;
  for (const CallKey call : sources_of(outline, exchange)) {
    if (call == kNone || !transfers_[{member, call}].joined) return std::nullopt;
    const Transfer& transfer = transfers_[{member, call}];
    const double time = typical ? transfer.typical : transfer.recorded;
    if (exchange.sources == 1) return time;
    pieces.push_back({time, meetings_.calls[{member, call}].bytes});
  }
  return analysis::bucket_time(pieces);
}

std::vector<double> JointReplay::borders_alone(Index member, Index row, bool with_exchanges) const {
  const Outline& outline = outlines(member).all[row];
  LongestPaths paths;
  paths.add_moments(outline.moments, 0);
  for (const Outline::Edge& edge : outline.edges) paths.add_edge(edge.from, edge.to, edge.lag);
  for (const Outline::Exchange& exchange : outline.exchanges)
    paths.add_edge(exchange.arrives, exchange.leaves, with_exchanges ? exchange.stay : 0);
  return borders_of(outlines(member), outline, std::move(paths).solve());
}

std::optional<double> JointReplay::share_of_recorded(Index member, const std::vector<double>& borders) const {
  const auto [pinned, first, last] = rounds_[member];
  const std::vector<Time>& recorded = outlines(member).borders;
  return analysis::ratio(borders[last] - borders[first], static_cast<double>(recorded[last] - recorded[first]));
}

std::optional<double> JointReplay::run_alone(Index member, Index outline) const {
  if (rounds_[member].last == 0) return std::nullopt;
  return share_of_recorded(member, borders_alone(member, outline, true));
}

double JointReplay::own_work(std::size_t member) const {
  const auto row = static_cast<Index>(member);
  return rounds_[row].last == 0 ? 0
                                : share_of_recorded(row, borders_alone(row, Outlines::kUntraced, false)).value_or(0);
}

std::vector<std::optional<double>> JointReplay::run(const Setting& setting) const {
  struct Moments {
    Index arrives = kNone, joins = kNone;  // The second: all that it needs have come.
  };
  ByCall<Moments> moments(members_, {});
  LongestPaths paths;
  std::vector<Index> firsts(members_.size());
  for (Index member = 0; member < members_.size(); ++member) {
    if (outlines(member).all.empty()) continue;
    const auto& [row, keeps_up] = setting.parts[member];
    const Outline& outline = outlines(member).all[row];
    const Index pinned = rounds_[member].pinned;
    const double start = pinned == 0 ? meetings_.clocks.common(member, outlines(member).start)
                                     : meetings_.clocks.common(member, outlines(member).borders[pinned]) -
                                           borders_alone(member, row, true)[pinned];
    const Index first = firsts[member] = paths.add_moments(outline.moments, start);
    for (const Outline::Edge& edge : outline.edges)
      paths.add_edge(first + edge.from, first + edge.to, edge.lag * keeps_up.value_or(1));
    for (const Outline::Exchange& exchange : outline.exchanges) {
      const std::optional<double> transfer = transfer_of(member, outline, exchange, setting.typical_transfers);
      const Index joins = paths.add_moments(1, start);
      paths.add_edge(first + exchange.arrives, joins, 0);
      paths.add_edge(joins, first + exchange.leaves, transfer.value_or(exchange.stay));
      for (const CallKey call : sources_of(outline, exchange)) {
        if (call != kNone) moments[{member, call}] = {first + exchange.arrives, transfer ? joins : Index{kNone}};
      }
    }
  }
  for (const Meeting* meeting : joined_) {
    const Index all_here = paths.add_moments(1, -HUGE_VAL);
    for (const Attendee giver : meeting->givers) {
      if (moments[giver].arrives != kNone && !(meeting->of_equals && setting.parts[giver.member].keeps_up))
        paths.add_edge(moments[giver].arrives, all_here, 0);
    }
    for (const Attendee taker : meeting->takers) {
      if (moments[taker].joins != kNone) paths.add_edge(all_here, moments[taker].joins, 0);
    }
  }
  const std::vector<double> times = std::move(paths).solve();
  std::vector<std::optional<double>> shares(members_.size());
  for (Index member = 0; member < members_.size() && !times.empty(); ++member) {
    if (rounds_[member].last == 0) continue;
    const Outline& outline = outlines(member).all[setting.parts[member].outline];
    shares[member] =
        share_of_recorded(member, borders_of(outlines(member), outline, std::span(times).subspan(firsts[member])));
  }
  return shares;
}

}  // namespace whywait::job
