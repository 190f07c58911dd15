#include "analyzer/analysis/safety/happens_before.hpp"

#include <algorithm>
#include <unordered_map>

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostCells = 8 << 20;  // Steps times chains, at four bytes each.
constexpr Index kManyChains = 64;            // From here on, streams share them.

}  // namespace

HappensBefore::HappensBefore(const Program& program, const Orderings& orderings, Trust trust)
    : entries_(program.steps.size()), clocks_(program.steps.size()) {
  struct Thread {
    Clock clock;
    std::vector<Index> chains;
  };
  const bool by_habit = trust == Trust::Habits;
  std::unordered_map<StepId, Stored> handed_over;
  Table<StepId, bool> hands_over(program.steps.size());
  for (const Ordering& ordering : orderings.all) {
    if (ordering.rule == Rule::Handoff) hands_over[ordering.from] = true;
  }
  std::unordered_map<ThreadId, Thread> threads;
  Table<LocalStreamId, std::vector<Index>> stream_chains(program.streams.size());
  Table<LocalStreamId, Index> work_left(program.streams.size());
  for (const Step& step : program.steps) {
    if (step.work != kNone) ++work_left[step.stream];
  }
  Clock clock;
  Thread* latest = nullptr;
  ThreadId latest_id = kNone;
  cells_.reserve(std::min(kMostCells, 4 * program.steps.size()));
  for (StepId id = program.first; id != kNone && complete_; id = program.steps[id].later) {
    const Step& step = program.steps[id];
    if (latest == nullptr || step.thread != latest_id) latest = &threads[latest_id = step.thread];
    Thread& thread = *latest;
    if (step.work != kNone) {
      clock = thread.clock;
      for (const Ordering& ordering : orderings.into(id)) {
        if (is_guaranteed(ordering.rule) && to_work(ordering.rule) && (by_habit || ordering.rule != Rule::Inferred))
          merge_step(clock, ordering.from);
      }
      std::vector<Index>& own = stream_chains[step.stream];
      if (own.empty() && chains() >= kManyChains) adopt_chain(own, clock);
      place(id, chain_for(own, clock), clock);
      if (--work_left[step.stream] == 0) left_.insert(left_.end(), own.begin(), own.end());
    }
    for (const Ordering& ordering : orderings.into(id)) {
      if (ordering.rule == Rule::Sync && (by_habit || !step.unpromised)) merge_step(thread.clock, ordering.from);
      if (ordering.rule == Rule::Noticed && trust != Trust::Promises) merge_step(thread.clock, ordering.from);
      if (ordering.rule == Rule::Staging && by_habit) merge(thread.clock, clocks_[id]);
      if (ordering.rule == Rule::Handoff && by_habit) merge(thread.clock, handed_over[ordering.from]);
    }
    if (step.work == kNone && touches_data(step)) {
      place(id, chain_for(thread.chains, thread.clock), thread.clock);
      merge_step(thread.clock, id);
    }
    if (hands_over[id]) handed_over[id] = store(thread.clock);
    complete_ = cells_.size() <= kMostCells;
  }
}

HappensBefore::Stored HappensBefore::store(const Clock& clock) {
  for (const Index cell : clock) cells_.push_back(cell);  // Too few for a call of memmove to pay.
  return {cells_.size() - clock.size(), static_cast<Index>(clock.size())};
}

void HappensBefore::merge(Clock& clock, Stored stored) const {
  clock.resize(std::max<std::size_t>(clock.size(), stored.size));
  for (Index chain = 0; chain < stored.size; ++chain)
    clock[chain] = std::max(clock[chain], cells_[stored.first + chain]);
}

void HappensBefore::merge_step(Clock& clock, StepId step) const {
  const auto [chain, position] = entries_[step];
  if (chain == kNone || (chain < clock.size() && clock[chain] > position)) return;
  merge(clock, clocks_[step]);
  clock.resize(std::max<std::size_t>(clock.size(), chain + 1));
  clock[chain] = std::max(clock[chain], position + 1);
}

void HappensBefore::adopt_chain(std::vector<Index>& candidates, const Clock& clock) {
  const auto ended = std::find_if(left_.begin(), left_.end(), [&](Index chain) {
    return chain < clock.size() && clock[chain] == chains_[chain].size();
  });
  if (ended == left_.end()) return;
  candidates.push_back(*ended);
  left_.erase(ended);
}

Index HappensBefore::chain_for(std::vector<Index>& candidates, const Clock& clock) {
  for (const Index chain : candidates) {
    if (chain < clock.size() && clock[chain] == chains_[chain].size()) return chain;
  }
  candidates.push_back(chains());
  chains_.emplace_back();
  return candidates.back();
}

void HappensBefore::place(StepId step, Index chain, const Clock& clock) {
  entries_[step] = {chain, static_cast<Index>(chains_[chain].size())};
  chains_[chain].push_back(step);
  clocks_[step] = store(clock);
}

Index HappensBefore::known(StepId step, Index chain) const {
  return chain < clocks_[step].size ? cells_[clocks_[step].first + chain] : 0;
}

bool HappensBefore::holds(StepId first, StepId second) const {
  return entries_[first].chain != kNone && known(second, entries_[first].chain) > entries_[first].position;
}

StepId HappensBefore::predecessor(StepId step) const {
  const auto [chain, position] = entries_[step];
  return position == 0 ? kNone : chains_[chain][position - 1];
}

}  // namespace whywait::analysis
