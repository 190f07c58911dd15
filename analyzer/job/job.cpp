#include "analyzer/job/job.hpp"

#include <algorithm>
#include <climits>
#include <set>

#include "analyzer/job/collectives.hpp"
#include "analyzer/job/folding.hpp"
#include "analyzer/job/job_gains.hpp"
#include "analyzer/job/straggler.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::job {
namespace {

constexpr std::size_t kListedAtMost = 12;

bool is_one_run(const std::vector<Member>& members) {
  const model::Identity& first = members.front().result.identity;
  std::map<int, std::string> file_of_rank;
  return std::all_of(members.begin(), members.end(), [&](const Member& member) {
    const model::Identity& identity = member.result.identity;
    // A recorded run has a name, and its ranks may have helper processes. Imported files have only their ranks.
    const bool repeated = identity.run.empty() && identity.rank &&
                          file_of_rank.try_emplace(*identity.rank, identity.path).first->second != identity.path;
    return identity.run == first.run && identity.source == first.source && !repeated;
  });
}

void count_ranks(Job& job) {
  std::set<std::optional<int>> present;
  for (const Member& member : job.members) {
    present.insert(member.result.identity.rank);
    job.world_size = std::max(job.world_size, member.result.identity.world_size);
  }
  for (int rank = 0; rank < job.world_size.value_or(0); ++rank) {
    if (!present.contains(rank)) job.missing_ranks.push_back(rank);
  }
}

}  // namespace

void summarize(Job& job) {
  if (job.members.empty()) return;
  std::stable_sort(job.members.begin(), job.members.end(), [](const Member& a, const Member& b) {
    const model::Identity &x = a.result.identity, &y = b.result.identity;
    return std::forward_as_tuple(x.rank.value_or(INT_MAX), x.path, x.pid) <
           std::forward_as_tuple(y.rank.value_or(INT_MAX), y.path, y.pid);
  });
  job.one_run = is_one_run(job.members);
  job.findings = fold_findings(job.members);
  if (!job.one_run) return;
  count_ranks(job);
  const Meetings meetings = find_meetings(job.members);
  job.clocks = std::make_shared<const Clocks>(meetings.clocks);
  job.collectives = sum_collectives(job.members);
  const JointReplay replay(job.members, meetings);
  const bool replays = job.members.size() > 1 && replay.possible();
  if (replays) {
    score_in_job(job, replay, meetings.lacks_ranks);
    job.findings = fold_findings(job.members);
  }
  job.straggler = find_straggler(job, replays ? &replay : nullptr);
  if (!job.straggler) return;
  for (const std::size_t member : job.straggler->members)
    job.members[member].in_job.gain_if_on_time = job.straggler->gain;
}

std::optional<double> joint_error(const Job& job, std::optional<double> InJob::*kind) {
  std::optional<double> largest;
  for (const Member& member : job.members) largest = std::max(largest, member.in_job.*kind);
  return largest;
}

std::vector<std::size_t> sharers_of_a_gpu(const Job& job) {
  std::map<std::string, std::vector<std::size_t>> users;
  for (std::size_t member = 0; member < job.members.size(); ++member) {
    for (const analysis::DeviceResult& device : job.members[member].result.devices)
      users[device.properties.uuid].push_back(member);
  }
  const auto shared =
      std::ranges::find_if(users, [](const auto& row) { return !row.first.empty() && row.second.size() > 1; });
  return shared == users.end() ? std::vector<std::size_t>() : shared->second;
}

std::string ranks_text(const std::vector<int>& ranks) {
  std::string text;
  for (std::size_t at = 0, listed = 0; at < ranks.size(); ++listed) {
    if (listed == kListedAtMost) return format("{} and {} more", text, ranks.size() - at);
    const int first = ranks[at++];
    while (at < ranks.size() && ranks[at] - 1 == ranks[at - 1]) ++at;
    text += format("{}{}", text.empty() ? "" : ", ", first);
    if (ranks[at - 1] != first) text += format("-{}", ranks[at - 1]);
  }
  return text;
}

std::string members_text(const Job& job, const std::vector<std::size_t>& members) {
  std::set<int> ranks;
  for (const std::size_t member : members) {
    if (const auto rank = job.members[member].result.identity.rank) ranks.insert(*rank);
  }
  const bool ranked = ranks.size() == members.size();
  if (members.size() == 1) return member_name(job.members[members.front()]);
  if (members.size() == job.members.size() && job.missing_ranks.empty())
    return format("{} {}", members.size() == 2 ? "both" : format("all {}", members.size()),
                  ranked ? "ranks" : "processes");
  if (ranked) return "ranks " + ranks_text({ranks.begin(), ranks.end()});
  std::string text;
  for (std::size_t at = 0; at < std::min(members.size(), kListedAtMost); ++at)
    text += (at == 0 ? "" : ", ") + member_name(job.members[members[at]]);
  return members.size() > kListedAtMost ? format("{} and {} more", text, members.size() - kListedAtMost) : text;
}

}  // namespace whywait::job
