#include "analyzer/job/collectives.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/job/matching.hpp"

namespace whywait::job {
namespace {

using analysis::share_of;

constexpr double kMostlySplit = 0.8;  // Of a collective's time; with less, a mean over its ranks would mislead.

/// Whether no participant can leave before its peers have come. A root or an eager sender can.
bool holds_until_peers_come(const Series& series) {
  if (series.device) return true;
  constexpr std::array kPrefixes{"MPI_All",      "MPI_Barrier", "MPI_Neighbor_", "MPI_Reduce_scatter",
                                 "MPI_Sendrecv", "MPI_Waitall", "MPI_Win_fence"};
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](const char* prefix) { return series.name.starts_with(prefix); });
}

struct Part {
  std::size_t member = 0;
  Series* series = nullptr;
};

void split_by_lane(const std::vector<Part>& parts) {
  std::map<int, std::vector<Series*>> lanes;
  for (const Part& part : parts) lanes[part.series->lane].push_back(part.series);
  for (const auto& [lane, participants] : lanes) split_waiting(participants);
}

std::string why_unsplit(const Series& example, std::size_t participants) {
  if (!holds_until_peers_come(example)) return "a rank may leave it before its peers arrive";
  return participants < 2 ? "no peer's trace is here" : "its calls do not end together across ranks";
}

Collective sum_up(const std::vector<Part>& parts) {
  const Series& example = *parts.front().series;
  Collective sum{.name = example.name, .where = example.where, .mpi = !example.device};
  std::set<std::pair<std::size_t, std::optional<int>>> participants;
  std::map<std::size_t, std::pair<double, double>> last_of_matched;
  double split = 0, waiting = 0, matched = 0;
  for (const auto& [member, series] : parts) {
    participants.emplace(member, series->device);
    sum.count += static_cast<double>(series->count);
    sum.total_ns += static_cast<double>(series->total_ns);
    if (!series->waiting_ns) continue;
    split += static_cast<double>(series->total_ns);
    waiting += static_cast<double>(*series->waiting_ns);
    matched += static_cast<double>(series->matched);
    last_of_matched[member].first += static_cast<double>(series->came_last);
    last_of_matched[member].second += static_cast<double>(series->matched);
  }
  sum.participants = participants.size();
  const bool is_split = split > 0 && split >= kMostlySplit * sum.total_ns;
  sum.matched = is_split ? std::min(1.0, share_of(matched, sum.count)) : 0;
  sum.count /= static_cast<double>(sum.participants);
  sum.total_ns /= static_cast<double>(sum.participants);
  if (!is_split) {
    sum.why_unsplit = why_unsplit(example, sum.participants);
    return sum;
  }
  sum.waiting_ns = sum.total_ns * waiting / split;
  for (const auto& [member, counts] : last_of_matched) {
    const double share = share_of(counts.first, counts.second);
    if (last_of_matched.size() > 1 && share > sum.last_share) sum.often_last = member, sum.last_share = share;
  }
  return sum;
}

}  // namespace

std::vector<Collective> sum_collectives(std::vector<Member>& members) {
  std::map<std::tuple<std::string, std::string, bool>, std::vector<Part>> kinds;
  for (std::size_t member = 0; member < members.size(); ++member) {
    for (Series& series : members[member].communication)
      kinds[{series.name, series.where, series.device.has_value()}].push_back({member, &series});
  }
  std::vector<Collective> sums;
  for (const auto& [key, parts] : kinds) {
    if (holds_until_peers_come(*parts.front().series)) split_by_lane(parts);
    sums.push_back(sum_up(parts));
  }
  const auto weight = [](const Collective& sum) { return sum.total_ns * static_cast<double>(sum.participants); };
  std::stable_sort(sums.begin(), sums.end(),
                   [&](const Collective& a, const Collective& b) { return weight(a) > weight(b); });
  return sums;
}

}  // namespace whywait::job
