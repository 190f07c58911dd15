#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

enum class Rule : std::uint8_t {
  // What a program can rely on. From the end of one step's work to the start of another's:
  Stream,
  Event,
  DefaultStream,
  GraphEdge,
  Inferred,
  Sync,     // From the end of work to a step's return.
  Handoff,  // From a step's return to another thread's host work.
  // What merely happens on this hardware and driver.
  Stall,     // From the end of work to a step's return.
  Noticed,   // The same, where nothing waits: a query finds work done, or a blocking stream's sync the legacy stream's.
  Staging,   // From the start of a step's own work to its return.
  Lock,      // From a step's return to that of another thread's.
  Queue,     // From the start of work to that of the next in its hardware queue.
  Turn,      // The same, where the driver takes turns between contexts or threads' pageable copies.
  QueueEnd,  // From the end of work to the start of another's in its queue.
  Loading,   // From the end of work to the start of what is issued after a late load.
  Seen,      // From the end of work to the start of another's, by no known rule or through unseen work.
};

constexpr bool is_guaranteed(Rule rule) { return rule <= Rule::Handoff; }
constexpr bool from_work(Rule rule) { return rule != Rule::Handoff && rule != Rule::Lock; }
constexpr bool from_start(Rule rule) { return rule == Rule::Staging || rule == Rule::Queue || rule == Rule::Turn; }
constexpr bool to_work(Rule rule) { return rule < Rule::Sync || rule >= Rule::Queue; }

struct Ordering {
  StepId from = kNone, to = kNone;
  StepId via = kNone;  // The stream wait, the step on the default stream, or the load that made it.
  Rule rule = Rule::Stream;
};

/// Where the recording departs from the rules. No fix edits these; each lapses once its reason has gone.
struct Observations {
  std::vector<Ordering> orderings;                      // Sorted by `to`.
  std::vector<std::pair<StepId, StepId>> contradicted;  // Sorted: the rules order them, and they were seen to overlap.
};

/// Beside these, a thread's steps follow each other, and work follows all that its thread did before issuing it.
struct Orderings {
  struct Run {
    Index first = 0, count = 0;
  };

  std::span<const Ordering> into(StepId step) const { return {all.data() + runs[step].first, runs[step].count}; }

  std::vector<Ordering> all;
  Table<StepId, Run> runs;
};

/// Applies CUDA's rules: stream order, the legacy stream, events, graphs, syncs, implicit syncs and hardware queues.
Orderings derive_orderings(const Program& program);

}  // namespace whywait::analysis
