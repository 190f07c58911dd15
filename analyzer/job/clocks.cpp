#include "analyzer/job/clocks.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::job {
namespace {

using Line = Clocks::Line;

constexpr std::size_t kMessagesPerLink = 128;
constexpr std::size_t kFewestForDrift = 16;
constexpr double kFastestDrift = 500e-6;  // The most that NTP corrects.

/// One process's side of a message.
struct Visit {
  Time posted = 0;
  Interval completing;
};

/// What two processes have exchanged. Unless they leave together, the first gives and the second takes.
struct Dealings {
  Index first = 0, second = 0;
  bool together = false;
  auto operator<=>(const Dealings&) const = default;
};
using Visits = std::vector<std::array<Visit, 2>>;

/// How to put the time of `from` on the clock of `to`.
struct ClockLink {
  Index from = 0, to = 0;
  Line line;
  double trust = 0;
};

std::map<Dealings, Visits> list_dealings(const std::vector<Member>& members, const std::vector<Match>& matches) {
  std::map<Dealings, Visits> all;
  for (const Match& match : matches) {
    // An odd stride does not keep meeting the same call of an iteration.
    for (std::size_t row = 0; row < match.rows(); row += match.rows() / kMessagesPerLink | 1) {
      const std::vector<Match::Party> parties = match.parties(row);
      if (parties.empty()) continue;
      const bool together = std::ranges::all_of(parties, [](const Match::Party& party) {
        return party.part->role == Channel::Role::Equal && party.part->posted == party.part->completed;
      });
      const auto hub =
          together ? parties.begin()
                   : std::ranges::find(parties, Channel::Role::Root, [](auto& party) { return party.part->role; });
      if (hub == parties.end()) continue;
      const auto visit = [&](const Match::Party& party) {
        const Communication& communication = members[party.member].communication;
        return Visit{communication.call(party.part->posted).start, communication.call(party.part->completed)};
      };
      for (const Match::Party& party : parties) {
        if (party.member == hub->member) continue;
        const bool hub_first = together || flows_from_root(hub->part->pattern);
        const Match::Party &first = hub_first ? *hub : party, &second = hub_first ? party : *hub;
        all[{first.member, second.member, together}].push_back({visit(first), visit(second)});
      }
    }
  }
  return all;
}

/// Through a quantile of the differences, in each half of the times if there are enough.
Line fit_line(std::vector<std::pair<Time, Time>> differences, double share) {
  std::ranges::sort(differences);
  const auto point = [&](std::size_t from, std::size_t to) {
    const auto first = differences.begin() + static_cast<std::ptrdiff_t>(from);
    const auto chosen = first + static_cast<std::ptrdiff_t>(share * static_cast<double>(to - from - 1));
    std::ranges::nth_element(first, chosen, differences.begin() + static_cast<std::ptrdiff_t>(to), {},
                             &std::pair<Time, Time>::second);
    return std::pair<double, double>(*chosen);
  };
  const std::size_t count = differences.size();
  double drift = 0;
  if (count >= kFewestForDrift) {
    const auto early = point(0, count / 3), late = point(count - count / 3, count);
    drift = std::clamp(analysis::share_of(late.second - early.second, late.first - early.first), -kFastestDrift,
                       kFastestDrift);
  }
  std::vector<double> offsets;
  offsets.reserve(count);
  for (const auto& [time, difference] : differences)
    offsets.push_back(static_cast<double>(difference) - drift * static_cast<double>(time));
  return {analysis::quantile(std::move(offsets), share), 1 + drift};
}

/// Equals leave together. Otherwise the side that stays longer waits, and at its quickest it leaves one transfer after
/// the other has come.
ClockLink link_of(const Dealings& dealings, const Visits& visits) {
  std::array<double, 2> stayed{};
  Time transfer = model::kMaxTime;
  for (const auto& sides : visits) {
    for (const std::size_t side : {0, 1}) {
      stayed[side] += static_cast<double>(sides[side].completing.length());
      transfer = std::min(transfer, sides[side].completing.length());
    }
  }
  const std::size_t waiter = stayed[0] > stayed[1] ? 0 : 1;
  std::vector<std::pair<Time, Time>> differences;
  for (const auto& sides : visits) {
    const Time there = dealings.together ? sides[1 - waiter].completing.end : sides[1 - waiter].posted + transfer;
    differences.emplace_back(there, sides[waiter].completing.end - there);
  }
  return {waiter == 0 ? dealings.second : dealings.first, waiter == 0 ? dealings.first : dealings.second,
          fit_line(std::move(differences), dealings.together ? 0.5 : 0),
          dealings.together ? HUGE_VAL : stayed[waiter] / static_cast<double>(visits.size())};
}

Time clock_difference(const Member& from, const Member& to) {
  return static_cast<Time>(static_cast<std::uint64_t>(*from.result.origin_ns) -
                           static_cast<std::uint64_t>(*to.result.origin_ns));
}

/// Containers on different machines may have one name. Then messages arrive before they are sent.
bool hosts_are_what_they_say(const std::vector<Member>& members, const std::vector<Index>& hosts,
                             const std::map<Dealings, Visits>& all) {
  return std::ranges::all_of(all, [&](const auto& row) {
    const Dealings& dealings = row.first;
    if (hosts[dealings.first] != hosts[dealings.second]) return true;
    const auto ahead = static_cast<double>(clock_difference(members[dealings.second], members[dealings.first]));
    const auto is_impossible = [&](const std::array<Visit, 2>& sides) {
      return static_cast<double>(sides[0].posted - sides[1].completing.end) - ahead > kGpuClockError ||
             (dealings.together &&
              static_cast<double>(sides[1].posted - sides[0].completing.end) + ahead > kGpuClockError);
    };
    return 10 * std::ranges::count_if(row.second, is_impossible) <= std::ssize(row.second);
  });
}

std::vector<Index> find_hosts(const std::vector<Member>& members, const std::map<Dealings, Visits>& dealings) {
  std::vector<Index> hosts(members.size());
  std::map<std::string, Index> firsts;
  for (Index member = 0; member < members.size(); ++member) {
    const analysis::Result& result = members[member].result;
    hosts[member] = result.identity.host.empty() || !result.origin_ns
                        ? member
                        : firsts.try_emplace(result.identity.host, member).first->second;
  }
  if (!hosts_are_what_they_say(members, hosts, dealings)) std::iota(hosts.begin(), hosts.end(), 0);
  return hosts;
}

/// The first links that join all that can be joined, each from both its ends.
std::vector<std::vector<ClockLink>> spanning_tree(std::size_t members, const std::vector<ClockLink>& links) {
  std::vector<Index> parent(members);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Index member) {
    while (parent[member] != member) member = parent[member] = parent[parent[member]];
    return member;
  };
  std::vector<std::vector<ClockLink>> into(members);
  for (const ClockLink& link : links) {
    if (root(link.from) == root(link.to)) continue;
    parent[root(link.from)] = root(link.to);
    into[link.to].push_back(link);
    into[link.from].push_back({link.to, link.from, {-link.line.offset / link.line.rate, 1 / link.line.rate}});
  }
  return into;
}

}  // namespace

Clocks::Clocks(const std::vector<Member>& members, const std::vector<Match>& matches) : clocks_(members.size()) {
  const std::map<Dealings, Visits> dealings = list_dealings(members, matches);
  const std::vector<Index> hosts = find_hosts(members, dealings);
  std::vector<ClockLink> links;
  for (Index member = 0; member < members.size(); ++member) {
    const Index host = clocks_[member].host = hosts[member];
    if (host != member)
      links.push_back(
          {member, host, {static_cast<double>(clock_difference(members[member], members[host]))}, HUGE_VAL});
  }
  for (const auto& [who, visits] : dealings) links.push_back(link_of(who, visits));
  std::ranges::stable_sort(links, std::greater(), &ClockLink::trust);
  const auto into = spanning_tree(members.size(), links);
  for (Index origin = 0; origin < members.size(); ++origin) {
    if (clocks_[origin].origin != kNone) continue;
    clocks_[origin].origin = origin;
    for (std::vector<Index> open{origin}; !open.empty();) {
      const Index known = open.back();
      open.pop_back();
      for (const ClockLink& link : into[known]) {
        Clock& clock = clocks_[link.from];
        if (std::exchange(clock.origin, origin) != kNone) continue;
        clock.offset = clocks_[known].at(link.line.offset);
        clock.rate = clocks_[known].rate * link.line.rate;
        open.push_back(link.from);
      }
    }
  }
}

}  // namespace whywait::job
