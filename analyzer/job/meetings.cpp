#include "analyzer/job/meetings.hpp"

#include <cmath>

#include "analyzer/analysis/tunables.hpp"

namespace whywait::job {
namespace {

using Party = Match::Party;
using Role = Channel::Role;

class MeetingFinder {
 public:
  MeetingFinder(const std::vector<Member>& members, Meetings& out)
      : members_(members), clocks_(out.clocks), out_(out) {}

  void add(const Match& match) {
    out_.lacks_ranks |= std::ssize(match.sides) < match.sides.front().channel->ranks.value_or(0);
    std::vector<std::vector<Party>> one_way;
    for (std::size_t row = 0; row < match.rows(); ++row) {
      std::vector<Party> parties = match.parties(row);
      if (parties.empty()) continue;
      const Role role = parties.front().part->role;
      if (role == Role::Equal || (role == Role::Unknown && match.leave_together)) {
        add_equals(parties);
      } else if (const auto root =
                     std::ranges::find(parties, Role::Root, [](const Party& party) { return party.part->role; });
                 root != parties.end() && are_linked(parties)) {
        std::iter_swap(parties.begin(), root);
        one_way.push_back(std::move(parties));
      }
    }
    add_one_way(one_way);
  }

 private:
  static Attendee posting(const Party& party) { return {party.member, party.part->posted}; }
  static Attendee completing(const Party& party) { return {party.member, party.part->completed}; }
  Interval call(Attendee who) const { return members_[who.member].communication.call(who.call); }
  double arrival(Attendee who) const { return clocks_.common(who.member, call(who).start); }
  double departure(Attendee who) const { return clocks_.common(who.member, call(who).end); }

  bool are_linked(std::span<const Party> parties) const {
    return std::ranges::all_of(
        parties, [&](const Party& party) { return clocks_.are_linked(party.member, parties.front().member); });
  }

  void note_matched(const Party& party) {
    Meetings::Call& known = out_.calls[completing(party)];
    known.matched = true;
    if (party.part->bytes) known.bytes = known.bytes.value_or(0) + *party.part->bytes;
  }

  /// `time` gives the arrivals on any one clock.
  template <typename TimeOf>
  void meet(std::span<const Party> givers, std::span<const Party> takers, TimeOf time) {
    if (givers.empty() || takers.empty()) return;
    const Party& last = *std::ranges::max_element(givers, {}, [&](const Party& party) { return time(posting(party)); });
    Meeting& meeting = out_.all.emplace_back();
    meeting.of_equals = givers.data() == takers.data();
    for (const Party& giver : givers) meeting.givers.push_back(posting(giver));
    for (const Party& taker : takers) {
      const Attendee who = meeting.takers.emplace_back(completing(taker));
      const Time waited =
          std::llround(std::clamp<double>(time(posting(last)) - time(who), 0, static_cast<double>(call(who).length())));
      out_.calls[who].waited = std::max(out_.calls[who].waited, waited);
      out_.calls[completing(last)].came_last |= waited > 0;
    }
  }

  void meet(std::span<const Party> givers, std::span<const Party> takers) {
    meet(givers, takers, [&](Attendee who) { return arrival(who); });
  }

  /// Equals leave together, so the last to come stays the shortest. That needs no common clock, and holds unless one
  /// clock shows otherwise, as when ranks take turns on one GPU.
  void add_equals(std::span<const Party> parties) {
    const auto all = [&](auto holds) { return std::ranges::all_of(parties, holds); };
    const Party& first = parties.front();
    const bool blocking = all([](const Party& party) { return party.part->posted == party.part->completed; });
    const bool seen_apart =
        all([&](const Party& party) { return clocks_.are_the_same(party.member, first.member); }) &&
        !all([&](const Party& party) {
          return std::abs(departure(completing(party)) - departure(completing(first))) < kGpuClockError;
        });
    if (blocking && !seen_apart) {
      meet(parties, parties, [&](Attendee who) { return -static_cast<double>(call(who).length()); });
    } else if (are_linked(parties)) {
      meet(parties, parties);
    } else {
      return;
    }
    for (const Party& party : parties) note_matched(party);
  }

  /// Each has its root or sender first.
  void add_one_way(const std::vector<std::vector<Party>>& messages) {
    const auto ends_of = [](std::span<const Party> parties) {
      const auto root = parties.first(1), leaves = parties.subspan(1);
      return flows_from_root(parties.front().part->pattern) ? std::pair(root, leaves) : std::pair(leaves, root);
    };
    const auto last_posted = [&](std::span<const Party> parties) {
      double last = -HUGE_VAL;
      for (const Party& party : parties) last = std::max(last, arrival(posting(party)));
      return last;
    };
    const auto is_large = [](const Party& party) { return party.part->bytes > analysis::kSmallCopyBytes; };
    std::vector<double> posts;
    bool buffered = false;  // Even large messages are seen to be sent before anyone asks for them.
    for (const std::vector<Party>& parties : messages) {
      const auto [senders, receivers] = ends_of(parties);
      posts.push_back(last_posted(receivers));
      for (const Party& sender : senders) buffered |= is_large(sender) && departure(completing(sender)) < posts.back();
    }
    for (std::size_t row = 0; row < messages.size(); ++row) {
      const auto [senders, receivers] = ends_of(messages[row]);
      meet(senders, receivers);
      for (const Party& party : messages[row]) note_matched(party);
      for (const Party& sender : senders) {
        // A sender whose buffers are full waits for an earlier message to be taken.
        const Attendee who = completing(sender);
        const auto after =
            std::upper_bound(posts.begin(), posts.begin() + static_cast<std::ptrdiff_t>(row) + 1, departure(who));
        if (after == posts.begin() || (after[-1] < arrival(who) && (buffered || !is_large(sender)))) continue;
        const auto taken = static_cast<std::size_t>(after - posts.begin() - 1);
        if (taken == row || is_one_to_one(sender.part->pattern)) meet(ends_of(messages[taken]).second, {&sender, 1});
      }
    }
  }

  const std::vector<Member>& members_;
  const Clocks& clocks_;
  Meetings& out_;
};

void split_series(const Meetings& meetings, Index member, Index row, Series& series) {
  if (series.calls.empty()) return;
  series.matched = series.came_last = 0;
  double stayed = 0, waited = 0;
  for (Index at = 0; at < series.calls.size(); ++at) {
    const Meetings::Call& call = meetings.calls[{member, row * kCallsKept + at}];
    if (!call.matched) continue;
    ++series.matched;
    series.came_last += call.came_last;
    stayed += static_cast<double>(series.calls[at].length());
    waited += static_cast<double>(call.waited);
  }
  series.waiting_ns.reset();
  if (stayed > 0) series.waiting_ns = std::llround(waited / stayed * static_cast<double>(series.total_ns));
}

}  // namespace

Meetings find_meetings(std::vector<Member>& members) {
  const Matches matches = match_channels(members);
  Meetings meetings{.clocks = Clocks(members, matches.all), .calls = {members, {}}};
  MeetingFinder finder(members, meetings);
  for (const Match& match : matches.all) finder.add(match);
  for (Index member = 0; member < members.size(); ++member) {
    std::vector<Series>& all = members[member].communication.series;
    for (Index row = 0; row < all.size(); ++row) split_series(meetings, member, row, all[row]);
  }
  return meetings;
}

}  // namespace whywait::job
