#include <algorithm>

#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

model::HostState recorded_state(std::int64_t state) {
  using From = trace::HostState;
  using To = model::HostState;
  constexpr std::pair<From, To> kStates[] = {
      {From::Running, To::Running}, {From::Sleeping, To::Sleeping},     {From::Reading, To::Reading},
      {From::Writing, To::Writing}, {From::Waiting, To::Waiting},       {From::Lock, To::Lock},
      {From::Gil, To::Gil},         {From::Collecting, To::Collecting},
  };
  for (const auto& [recorded, meant] : kStates) {
    if (static_cast<std::int64_t>(recorded) == state) return meant;
  }
  return To::Blocked;
}

}  // namespace

void read_samples(Recording& from, const Facts& facts) {
  Draft& draft = from.draft;
  draft.process.host.period = sampling_period(facts.number("sample_period_ns"));
  draft.process.host.cpus = positive_count(facts.number("cpus"));
  from.database.scan(
      "samples", "start_ns duration_ns count thread state stack system_call holder", [&](const Row& row) {
        const auto start = row.maybe(0);
        const ThreadId* thread = from.threads.find(row.maybe(3));
        if (!start || !thread) return draft.flaws.count(Flaw::Incomplete);
        model::HostSpan span{.start = *start,
                             .end = end_of(*start, row[1]),
                             .samples = static_cast<Index>(std::clamp<std::int64_t>(row[2], 1, std::int64_t{1} << 31)),
                             .thread = *thread,
                             .stack = from.stacks.get(row.maybe(5), kNone),
                             .blocked_in = draft.text(from.text(row.maybe(6))),
                             .state = recorded_state(row[4])};
        if (span.state == model::HostState::Gil) span.holder = from.threads.get(row.maybe(7), kNone);
        draft.add_span(span);
      });
  from.database.scan("children", "time_ns pid name cpu_ns", [&](const Row& row) {
    if (!row.maybe(0)) return draft.flaws.count(Flaw::Incomplete);
    draft.add_child({row[0], row[1], draft.text(from.text(row.maybe(2))), row[3]});
  });
}

}  // namespace whywait::import::native
