#include "analyzer/analysis/window/pauses.hpp"

#include <numeric>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/stretches.hpp"

namespace whywait::analysis {
namespace {

constexpr Time kLongPause = 1'000'000;
constexpr Time kShortestIdle = 200'000;  // Less is what a server takes to fetch a request that is already there.
constexpr std::size_t kFewestForAHabit = 3;
// The same code takes about the same time again. Two waits for requests that arrive at random differ by 90% of their
// mean, and two that are spread evenly over a factor of ten by 50%.
constexpr double kAlike = 0.35;
constexpr std::size_t kLongestPattern = 8, kFewestForAPattern = 8;

/// Whether each is about as long as the one before it, or as the one a fixed number before.
bool recur(const std::vector<double>& lengths) {
  for (std::size_t period = 1;
       period == 1 || (period <= kLongestPattern && period + kFewestForAPattern <= lengths.size()); ++period) {
    std::vector<double> differences;
    for (std::size_t at = period; at < lengths.size(); ++at)
      differences.push_back(2 * std::abs(lengths[at] - lengths[at - period]) / (lengths[at] + lengths[at - period]));
    if (median(std::move(differences)) < kAlike) return true;
  }
  return false;
}

/// Training waits for its data loader's workers at odd times, and is no server for that.
bool trains(const model::Process& process) {
  return std::any_of(process.threads.begin(), process.threads.end(), [&](const model::Thread& thread) {
    return process.strings[thread.name].starts_with("pt_autograd");
  });
}

/// Whether the host is seen to spend most of the pause on the loop's own work.
bool is_own_work(const Graph& graph, Interval when, bool once) {
  const HostProfile& profile = graph.profile;
  double working = 0;
  for (const Portion& portion : profile.totals(profile.lead(), IntervalSet({when}))) {
    const Deed& deed = profile[portion.deed];
    const Activity activity = deed.purpose.activity;
    // Code that runs just once may be another part of the program.
    const bool works = activity == Activity::Other
                           ? !once && deed.state == model::HostState::Running
                           : activity != Activity::Sleeping && activity != Activity::AwaitingArray;
    working += works ? portion.time : 0;
  }
  return 2 * working > static_cast<double>(when.length());
}

}  // namespace

std::vector<Pause> find_pauses(const Graph& graph, const std::vector<Interval>& issues, const IntervalSet& recorded,
                               Rhythm& rhythm) {
  const std::vector<Stretch> active = make_stretches(graph, issues);
  std::vector<Time> lengths;
  lengths.reserve(active.size());
  for (const Stretch& stretch : active) lengths.push_back(stretch.span.length());
  const double working = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const Time long_pause = std::max(kLongPause, median(std::move(lengths)) / 4);

  std::vector<Pause> pauses(issues.size());
  std::vector<std::size_t> empty;  // Those in which the GPU is given nothing.
  std::vector<double> long_ones;
  std::size_t own_work = 0;
  for (std::size_t row = 1; row < issues.size(); ++row) {
    const Interval when{active[row - 1].span.end, issues[row].start};
    Pause& pause = pauses[row] = {recorded.within(when)};
    pause.idle = pause.length < when.length();
    if (pause.idle || pause.length < kShortestIdle || work_end(graph, {issues[row - 1].end, when.end}) != kNoWork)
      continue;
    empty.push_back(row);
    if (pause.length <= long_pause) continue;
    long_ones.push_back(static_cast<double>(pause.length));
    own_work += is_own_work(graph, when, false);
  }

  const bool habit = long_ones.size() >= std::min(kFewestForAHabit, issues.size() - 1);
  const bool serves = long_ones.size() >= kFewestForAHabit && !recur(long_ones) && !trains(graph.process) &&
                      2 * own_work < long_ones.size() &&
                      std::accumulate(long_ones.begin(), long_ones.end(), 0.0) >= working / 2;
  rhythm.gaps_count = !serves;
  for (const std::size_t row : empty) {
    Pause& pause = pauses[row];
    pause.once = !habit && pause.length > long_pause && static_cast<double>(pause.length) > working;
    pause.idle = serves || (pause.once && !is_own_work(graph, {active[row - 1].span.end, issues[row].start}, true));
  }
  return pauses;
}

std::size_t count_before_break(std::span<const Pause> pauses) {
  for (std::size_t row = pauses.size() / 3; row > 0; --row) {
    if (pauses[row].once) return row;
  }
  return 0;
}

}  // namespace whywait::analysis
