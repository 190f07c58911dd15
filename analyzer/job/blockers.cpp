#include "analyzer/job/blockers.hpp"

#include <cmath>
#include <map>
#include <set>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/job/folding.hpp"

namespace whywait::job {
namespace {

using SiteKey = std::pair<std::string, std::string>;
using SourceLine = std::pair<std::string, std::uint32_t>;

// The first and the last iteration may each hold a call more or less.
constexpr double kCallsSlack = 0.5;

struct Seen {
  std::map<SourceLine, analysis::BlockingSite> steady;
  std::set<SourceLine> anywhere;
  std::set<SourceLine> recurring;  // Those that do not run just once.
  double calls = 0;                // Per iteration, in the member that makes most.
  bool has_lines = true;
};

SourceLine line_of(const analysis::Place& place) { return {std::string(file_name(place.file)), place.line}; }

/// A baseline may have no line for calls that now have one, as those of a backward pass. Its count for them still
/// holds.
SiteKey key_of(const analysis::Place& place, const std::map<SiteKey, AcceptedSite>& accepted) {
  const SiteKey own{place.function, place.api}, nameless{"", place.api};
  return !accepted.contains(own) && accepted.contains(nameless) && accepted.at(nameless).calls ? nameless : own;
}

std::map<SiteKey, Seen> list_sites(const Job& job, const std::map<SiteKey, AcceptedSite>& accepted = {}) {
  std::map<SiteKey, Seen> all;
  for (const Member& member : job.members) {
    const analysis::Result& result = member.result;
    const std::size_t iterations = result.iterations ? result.iterations->spans.size() : 1;
    std::map<SiteKey, double> calls;
    for (const analysis::BlockingSite& site : result.blocking_sites) {
      const SiteKey key = key_of(site.place, accepted);
      const SourceLine line = key.first == site.place.function ? line_of(site.place) : SourceLine{};
      Seen& seen = all[key];
      seen.steady.try_emplace(line_of(site.place), site);
      seen.anywhere.insert(line);
      if (site.place.count > 1 || iterations == 1) seen.recurring.insert(line);
      seen.has_lines = seen.has_lines && site.place.line != 0;
      seen.calls = std::max(seen.calls, calls[key] += analysis::share_of(site.place.count, iterations));
    }
    for (const analysis::Place& place : member.possible_blockers)
      all[{place.function, place.api}].anywhere.insert(line_of(place));
  }
  return all;
}

/// A call just before or after the loop falls inside the steady part in one run and outside it in the next, so one
/// that runs once is new only if the whole trace has more lines than it had.
bool has_more_lines(const Seen& seen, const AcceptedSite& accepted) {
  return seen.recurring.size() > accepted.lines ||
         (seen.steady.size() > accepted.lines && seen.anywhere.size() > accepted.lines + accepted.other_lines);
}

}  // namespace

std::vector<AcceptedSite> accept_sites(const Job& job) {
  std::vector<AcceptedSite> accepted;
  for (const auto& [key, seen] : list_sites(job)) {
    AcceptedSite& site = accepted.emplace_back(
        AcceptedSite{key.first, key.second, seen.recurring.size(), seen.anywhere.size() - seen.recurring.size()});
    if (!seen.has_lines) site.calls = std::round(100 * seen.calls) / 100;
  }
  return accepted;
}

std::vector<NewBlocker> find_new_blockers(const Job& job, const std::vector<AcceptedSite>& accepted) {
  std::map<SiteKey, AcceptedSite> known;
  for (const AcceptedSite& site : accepted) known[{site.function, site.api}] = site;
  std::vector<NewBlocker> found;
  for (const auto& [key, seen] : list_sites(job, known)) {
    const AcceptedSite& allowed = known[key];
    const bool more_calls = allowed.calls && seen.calls > *allowed.calls + kCallsSlack;
    if (!more_calls && !has_more_lines(seen, allowed)) continue;
    NewBlocker& blocker = found.emplace_back(NewBlocker{.accepted_lines = allowed.lines});
    const bool only_recurring = seen.anywhere.size() <= allowed.lines + allowed.other_lines && !more_calls;
    for (const auto& [line, site] : seen.steady) {
      if (!only_recurring || seen.recurring.contains(line)) blocker.sites.push_back(site);
    }
    if (more_calls) blocker.calls = seen.calls, blocker.accepted_calls = allowed.calls;
  }
  return found;
}

}  // namespace whywait::job
