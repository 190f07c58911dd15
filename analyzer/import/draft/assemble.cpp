#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {

model::Process assemble(Draft draft) {
  model::Process& process = draft.process;
  bound_times(draft);
  build_topology(draft);
  sort_records(draft);
  link_records(draft);
  flatten_calls(draft);
  describe_calls(process);
  if (process.identity.source == model::Source::Nsys) find_hidden_barriers(process);
  if (process.identity.source == model::Source::Kineto) find_green_contexts(process);
  link_messages(draft);
  align_clocks(process);
  count_early_starts(draft);
  stack_scopes(draft);
  flatten_spans(draft);
  summarize_profiler_events(draft);
  place_overheads(process);
  rebase_times(process);

  process.lost_records += draft.flaws[Flaw::Incomplete] + draft.flaws[Flaw::WildTime] + draft.flaws[Flaw::UnknownCopy];
  for (std::string& sentence : draft.flaws.sentences()) process.warnings.push_back(std::move(sentence));
  return std::move(process);
}

}  // namespace whywait::import
