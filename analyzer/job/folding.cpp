#include "analyzer/job/folding.hpp"

#include <cmath>
#include <map>

#include "analyzer/analysis/tunables.hpp"

namespace whywait::job {
namespace {

using analysis::Finding;

struct Sighting {
  std::size_t member = 0;
  const Finding* finding = nullptr;
  double gain = 0;
  std::size_t row = 0;
};
using Sightings = std::vector<Sighting>;

bool same_line(const analysis::Place& a, const analysis::Place& b) {
  return a.api == b.api && a.line == b.line && a.function == b.function && file_name(a.file) == file_name(b.file);
}

bool same_finding(const Finding& a, const Finding& b) {
  if (a.kind != b.kind || a.safety != b.safety) return false;
  return (a.sites.empty() && b.sites.empty()) ||
         std::find_first_of(a.sites.begin(), a.sites.end(), b.sites.begin(), b.sites.end(), same_line) != a.sites.end();
}

std::vector<Sightings> gather(const std::vector<Member>& members) {
  std::vector<Sightings> groups;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const analysis::Result& result = members[member].result;
    for (const Finding& finding : result.findings) {
      auto group = std::find_if(groups.begin(), groups.end(), [&](const Sightings& seen) {
        return seen.back().member != member && same_finding(*seen.front().finding, finding);
      });
      if (group == groups.end()) group = groups.emplace(group);
      group->push_back({member, &finding, analysis::share_of(finding.gain_ns, result.untraced_steady_ns),
                        static_cast<std::size_t>(&finding - result.findings.data())});
    }
  }
  return groups;
}

/// Puts the job's gain in place of the typical member's own.
void take_jobs_gain(FoldedFinding& folded, const Member& typical, const InJob::Gain& gain) {
  Finding& finding = folded.finding;
  const Time before = finding.predicted_ns + finding.gain_ns;
  const auto time = [&](double share) {
    return std::llround(share * static_cast<double>(typical.result.untraced_steady_ns));
  };
  finding.upper_bound = finding.is_ceiling() || typical.in_job.bounded;
  finding.gain_ns = time(gain.expected);
  finding.gain_low_ns = finding.upper_bound ? 0 : time(gain.low);
  finding.gain_high_ns = time(gain.high);
  finding.predicted_ns = before - finding.gain_ns;
  folded.gain = gain.expected;
  folded.joint = true;
  folded.futile = gain.expected < analysis::kLeastGain;
}

const InJob::Gain* jobs_gain(const std::vector<Member>& members, const FoldedFinding& folded) {
  const auto& gains = members[folded.typical].in_job.findings;
  return folded.typical_row() < gains.size() && gains[folded.typical_row()] ? &*gains[folded.typical_row()] : nullptr;
}

/// Has each finding that gains only after the others' name those before it.
void stack_on_other_ranks(const std::vector<Member>& members, std::vector<FoldedFinding>& findings) {
  std::vector<int> standing;
  for (FoldedFinding& folded : findings) {
    Finding& finding = folded.finding;
    const InJob::Gain* gain = jobs_gain(members, folded);
    if (gain == nullptr || folded.futile) continue;
    for (const int number : gain->after_others ? standing : std::vector<int>()) {
      if (number != finding.number &&
          std::ranges::count(finding.on_top_of, number) + std::ranges::count(finding.instead_of, number) == 0)
        finding.on_top_of.push_back(number);
    }
    std::ranges::sort(finding.on_top_of);
    const auto stands = [&](int number) { return std::ranges::count(standing, number) > 0; };
    if (!finding.is_ceiling() && std::ranges::none_of(finding.instead_of, stands)) standing.push_back(finding.number);
  }
}

FoldedFinding fold(const std::vector<Member>& members, Sightings seen) {
  FoldedFinding folded;
  for (const Sighting& sighting : seen) {
    folded.members.push_back(sighting.member);
    folded.own.push_back(sighting.row);
  }
  std::stable_sort(seen.begin(), seen.end(), [](const Sighting& a, const Sighting& b) { return a.gain < b.gain; });
  const Sighting& typical = seen[(seen.size() - 1) / 2];
  folded.finding = *typical.finding;
  folded.typical = typical.member;
  folded.gain = typical.gain;
  folded.least_gain = seen.front().gain;
  folded.most_gain = seen.back().gain;
  if (const InJob::Gain* gain = jobs_gain(members, folded)) take_jobs_gain(folded, members[folded.typical], *gain);
  return folded;
}

}  // namespace

std::string_view file_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::vector<Finding> numbered_as_in_job(const Job& job, std::size_t member) {
  std::vector<Finding> findings = job.members[member].result.findings;
  std::map<int, int> numbers;
  for (const FoldedFinding& folded : job.findings) {
    const auto at = std::lower_bound(folded.members.begin(), folded.members.end(), member);
    if (at == folded.members.end() || *at != member) continue;
    Finding& finding = findings[folded.own[at - folded.members.begin()]];
    numbers.try_emplace(finding.number, folded.finding.number);
    finding.number = folded.finding.number;
  }
  for (Finding& finding : findings) {
    for (int& number : finding.on_top_of) number = numbers[number];
    for (int& number : finding.instead_of) number = numbers[number];
  }
  return findings;
}

std::vector<FoldedFinding> fold_findings(const std::vector<Member>& members) {
  std::vector<std::pair<FoldedFinding, Sightings>> groups;
  for (Sightings& seen : gather(members)) {
    FoldedFinding folded = fold(members, seen);
    groups.emplace_back(std::move(folded), std::move(seen));
  }
  // By gain, but a finding that its member puts after a smaller one stays there.
  std::map<std::pair<std::size_t, int>, double> gains;
  for (const auto& [folded, seen] : groups)
    gains[{folded.typical, folded.finding.number}] = folded.futile ? HUGE_VAL : folded.gain;
  const auto rank = [&](const FoldedFinding& folded) {
    // What gains only after other ranks' fixes follows them, and what gains nothing comes last.
    if (folded.futile) return folded.gain - 2;
    double least = folded.gain;
    for (auto row = gains.lower_bound({folded.typical, 0}); row->first.second < folded.finding.number; ++row)
      least = std::min(least, row->second);
    const InJob::Gain* gain = jobs_gain(members, folded);
    return gain != nullptr && gain->after_others ? least - 1 : least;
  };
  std::map<std::pair<std::size_t, int>, double> ranks;
  for (const auto& [folded, seen] : groups) ranks[{folded.typical, folded.finding.number}] = rank(folded);
  std::ranges::stable_sort(groups, std::greater(), [&](const auto& group) {
    return ranks.at({group.first.typical, group.first.finding.number});
  });

  // Changes that gain only together share their number, here as in each member.
  std::map<std::pair<std::size_t, int>, int> numbers;
  int next = 1;
  for (const auto& [folded, seen] : groups) {
    const auto [own, is_new] = numbers.try_emplace({folded.typical, folded.finding.number}, next);
    next += is_new;
    for (const Sighting& sighting : seen) numbers.try_emplace({sighting.member, sighting.finding->number}, own->second);
  }
  std::vector<FoldedFinding> findings;
  for (auto& [folded, seen] : groups) {
    folded.finding.number = numbers[{folded.typical, folded.finding.number}];
    for (int& number : folded.finding.on_top_of) number = numbers[{folded.typical, number}];
    for (int& number : folded.finding.instead_of) number = numbers[{folded.typical, number}];
    findings.push_back(std::move(folded));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](auto& a, auto& b) { return a.finding.number < b.finding.number; });
  stack_on_other_ranks(members, findings);
  return findings;
}

}  // namespace whywait::job
