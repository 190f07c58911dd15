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

struct Part {
  std::size_t member = 0;
  const Series* series = nullptr;
};

std::string why_unsplit(const Series& example, std::size_t participants) {
  if (example.is_peer_copy()) return "a copy waits for nobody";
  if (!holds_until_peers_come(example)) return "a rank may leave it before its peers arrive";
  if (participants < 2) return "no peer's trace was read with it";
  return example.communicator ? "its calls do not pair up across ranks" : "its calls do not end together across ranks";
}

Collective sum_up(const std::vector<Part>& parts) {
  const Series& example = *parts.front().series;
  Collective sum{.name = example.name,
                 .where = example.where,
                 .library = example.library,
                 .communicator = example.communicator,
                 .group_size = example.group_size,
                 .one_to_one = example.one_to_one};
  std::set<std::pair<std::size_t, std::optional<int>>> participants;
  std::map<std::size_t, std::pair<double, double>> last_of_matched;
  double split = 0, waiting = 0, matched = 0;
  for (const auto& [member, series] : parts) {
    participants.emplace(member, series->device);
    if (sum.members.empty() || sum.members.back() != member) sum.members.push_back(member);
    if (series->bytes) sum.bytes = sum.bytes.value_or(0) + *series->bytes;
    if (series->bus_bytes) sum.bus_bytes = sum.bus_bytes.value_or(0) + *series->bus_bytes;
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
  for (std::optional<double>* bytes : {&sum.bytes, &sum.bus_bytes}) {
    if (*bytes) **bytes /= static_cast<double>(sum.participants);
  }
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

std::vector<Collective> sum_collectives(const std::vector<Member>& members) {
  std::map<std::tuple<std::string, std::string, std::string, std::optional<std::uint64_t>>, std::vector<Part>> kinds;
  for (std::size_t member = 0; member < members.size(); ++member) {
    for (const Series& series : members[member].communication.series)
      kinds[{series.name, series.where, series.library, series.communicator}].push_back({member, &series});
  }
  std::vector<Collective> sums;
  sums.reserve(kinds.size());
  for (const auto& [key, parts] : kinds) sums.push_back(sum_up(parts));
  const auto weight = [](const Collective& sum) { return sum.total_ns * static_cast<double>(sum.participants); };
  std::stable_sort(sums.begin(), sums.end(),
                   [&](const Collective& a, const Collective& b) { return weight(a) > weight(b); });
  return sums;
}

}  // namespace whywait::job
