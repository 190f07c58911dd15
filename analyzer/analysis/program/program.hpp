#pragma once

#include <limits>
#include <memory>
#include <utility>

#include "analyzer/analysis/graph/partition.hpp"
#include "analyzer/analysis/program/caller.hpp"
#include "analyzer/analysis/program/remedy.hpp"
#include "analyzer/analysis/window/window.hpp"

/// A program is what the user wrote, as far as a stretch of the trace shows it. Its times are nanoseconds from its
/// first call.
namespace whywait::analysis {

using StepId = model::Id<struct StepTag>;
using WorkId = model::Id<struct WorkTag>;
/// A stream of one program, which may be one that a fix has added.
using LocalStreamId = model::Id<struct LocalStreamTag>;

enum class StepKind : std::uint8_t {
  HostWork,  // The user's code between two calls. It may touch any host memory.
  Glue,      // A library's code between a copy and its own wait for it. It touches none.
  Issue,
  Callback,  // Puts something in a stream that leaves no record.
  Record,
  Wait,  // Of a stream, for an event.
  Sync,
  Allocate,
  Free,
  Load,
  Message,  // An MPI call.
  Other,
  Removed,
};

/// What a step's thread stands still for.
enum class Awaits : std::uint8_t {
  Nothing,
  OwnWork,
  OwnStart,  // Pageable memory is staged, and the call returns before the last piece lands.
  Stream,
  Event,
  Context,
  Observed,  // The source does not say; the timeline does.
};

/// Why the host must have the GPU's results when a wait returns.
enum class Need : std::uint8_t { None, LastOfIteration, BeforeMessage, Collective, UnseenWork };

/// How much later than before a fix lets the host have a result.
enum class Delay : std::uint8_t { None, NextCopy, NextRound, SomeRounds };

enum class InGraph : std::uint8_t { No, Chain, Branching, Captured };

struct Step {
  StepKind kind = StepKind::Other;
  Awaits awaits = Awaits::Nothing;
  Need need = Need::None;
  Delay delay = Delay::None;
  InGraph graph = InGraph::No;
  Caller caller;
  bool only_paces = false;    // A sync that ends an iteration, and is seen to bring nothing back to the host.
  bool incidental = false;    // Its wait is the driver's own business, which no program can rely on.
  bool unpromised = false;    // A pageable upload's wait: CUDA may skip it, yet a program may have come to rely on it.
  bool found_done = false;    // A query that succeeded at once.
  bool drains = false;        // A late load: nothing issued from here on starts before earlier work has ended.
  bool marks_stream = false;  // It has no work, yet is an action on its stream, as a pool's call is.
  bool green_only = false;    // A green context's sync, which leaves its siblings' work alone.
  bool opens_iteration = false;
  bool inserted = false, moved = false, dropped = false;  // By a fix: new; to another stream or place; its wait.
  bool wait_captured = false;                             // It still waited when a graph took it in.
  Remedies remedies;
  /// The recorded call. Host work has the one that follows it, and an inserted step the one that it stands beside.
  CallId call = kNone;
  ThreadId thread = kNone;  // None for work whose call is not in the trace.
  LocalStreamId stream = kNone;
  StepId record = kNone;  // The event that it waits for, unless that was recorded before the program.
  WorkId work = kNone;
  StepId earlier = kNone, later = kNone;  // In the order in which all threads' steps take effect.
  StepId previous = kNone, next = kNone;  // In its thread.
  SiteKey site = 0;
  double cost = 0;
  double faulting = 0;  // Of host work's cost, the wait for managed memory.
  double spared = 0;    // What remedies have taken out of that cost.
  double wake = 0;      // From the end of what it awaits to its return.
  double release = 0;   // It cannot return before this, for reasons outside the program.

  /// Whether it makes a wait that the program may mean.
  bool waits() const { return awaits != Awaits::Nothing && !incidental; }
  /// Whether it belongs to a graph that the program already launches.
  bool in_launched_graph() const { return graph == InGraph::Chain || graph == InGraph::Branching; }
};

/// One side of a copy.
struct BufferUse {
  model::MemoryKind kind = model::MemoryKind::Unknown;
  bool doubled = false;  // A fix lets two buffers take turns.
  bool renewed = false;  // A fix gives each copy a place of its own.
};

/// Whether the trace shows what work is given. `Elsewhere`: not this time, but at other times that its line issued it.
enum class Sight : std::uint8_t { Unknown, Elsewhere, Seen };

/// Which of a kernel's parameters differ from one iteration to the next. A copy's addresses are its first.
struct ArgumentChanges {
  static constexpr unsigned kLast = 63;  // It stands for all later ones.
  static std::uint64_t bit(std::size_t parameter) {
    return std::uint64_t{1} << std::min<std::size_t>(parameter, kLast);
  }

  std::uint64_t values = 0, addresses = 0;
  bool compared = false;
  bool missed = false;  // They were not recorded every time.

  void add(const ArgumentChanges& more) {
    values |= more.values;
    addresses |= more.addresses;
    compared |= more.compared;
  }
};

/// What the trace shows of a copy's data having crossed the link before.
struct Redundancy {
  enum class Kind : std::uint8_t {
    None,
    SameSource,   // An upload of what was uploaded before.
    RoundTrip,    // A download that is uploaded again as it is, or that upload.
    ThroughHost,  // The same, where the host may have changed it.
  };
  Kind kind = Kind::None;
  bool in_place = false;  // The upload's destination still holds that data.
  bool unread = false;    // It comes back too soon for the host to have read it all.
  OpId other = kNone;     // The earlier upload, or the trip's other half.
};

/// What a fix has done to the way that work's data takes.
enum class Route : std::uint8_t {
  Same,
  InChunks,
  KeptOnGpu,
  Skipped,
  OnWorker,
  Bucketed,
  WaitedForLater,
  Prefetched,
  Interior,  // A kernel without its edges, and
  Halo,      // the exchange that it runs beside.
};

/// What slows a kernel down without being one.
enum class Neighbour : std::uint8_t { Communication, Copy };
inline constexpr std::size_t kNeighbours = 2;

/// What a step puts on the GPU.
struct GpuWork {
  static constexpr float kByGeometry = 0;

  OpId op = kNone;  // None for a callback.
  StepId step = kNone;
  LocalStreamId stream = kNone;
  Index engine = kNone;      // kNone if it needs none.
  Index queue = kNone;       // kNone if it shares none.
  StepId needed_by = kNone;  // Its thread's first needed wait that covers it, in the recording.
  model::OpKind kind = model::OpKind::Compute;
  BufferUse host, device;
  bool ends_graph = false;        // No node of its launch follows it.
  bool squeezes_in = false;       // Seen to run beside kernels that by their geometry fill the SMs.
  bool changes = false;           // Its grid or size differs between iterations.
  bool has_recorded_lags = true;  // Whether the recorded delays before it still apply.
  bool uploaded_again = true;     // A later upload may read its source.
  bool fills_new_block = false;   // In the steady part, its line uploads into a block that is handed out for that.
  bool beside_others = false;     // Merged with copies that it was seen to lie beside, at both ends.
  Sight sight = Sight::Unknown;
  Route route = Route::Same;
  ArgumentChanges arguments;
  Redundancy redundancy;
  std::uint64_t bytes = 0;
  Shape shape;
  double duration = 0;  // With the GPU to itself.
  double faulting = 0;  // Of that, the wait for managed memory.
  EnumArray<Neighbour, float, kNeighbours> speed_beside{{1, 1}};
  double last_wave = 1;  // The share of that.

  Interval recorded;
  Time bound_at = -model::kMaxTime;  // The recorded moment that its start followed, unless it was held.
  double explained = 0;              // Of the recorded delay after that, by `anchored` and `staging`.
  double issue_offset = 0, issue_lag = 0;
  double release = 0;   // It cannot start before this, for reasons outside the program.
  double anchored = 0;  // A recorded delay after it is ready that nothing explains, and so no fix may shrink.
  double staging = 0;   // With its engine or the SMs reserved: to stage pageable memory, or to switch contexts.
  double hold_lag = 0;  // From its engine or the SMs coming free to its start, if it had to wait for them.
  StepId behind = kNone;
  float behind_lag = 0;  // From the start of that one, which was ahead of it in its queue.
  float tracer_lag = 0;  // The part of any lag before it that is the tracer's.

  /// The moment that it was seen to follow gets the recorded lag. Any other gets the usual one, if that is no later.
  double lag_after(Time moment, double usual) const {
    const double slack = std::max(0.0, static_cast<double>(recorded.start - moment) - explained);
    return moment == bound_at ? slack : std::min(usual, slack);
  }
  bool pageable() const { return host.kind == model::MemoryKind::Pageable; }
};

struct LocalStream {
  StreamId recorded = kNone;  // For one that a fix adds, the stream that it takes work from.
  std::string_view name;      // In snippets, of one that a fix adds.
  Index device = 0, context = 0;
  model::StreamKind kind = model::StreamKind::Unknown;
  int priority = 0;
  Index whole_context = 0;  // For a green context its parent, and otherwise the same.
  Partition partition;
};

/// The usual delays in this trace, for orderings that were not seen to bind and for those that a fix adds.
struct Lags {
  double issue = 0;
  double same_stream = 0;
  double cross_stream = 0;
  double wake = 0;
  double call = 0;  // The cost of an asynchronous call.
};

struct Chore;
struct Observations;

struct Program {
  const DeviceModel* hardware = nullptr;
  Stretch stretch;
  double weight = 1;  // How many times its length it stands for.
  Outlook outlook = Outlook::Expected;
  Lags lags;
  Table<StepId, Step> steps;
  Table<WorkId, GpuWork> works;  // The operations in recorded order of start, then the callbacks and what fixes add.
  Index operations = 0;
  Table<LocalStreamId, LocalStream> streams;
  Index contexts = 1;
  StepId first = kNone;
  std::shared_ptr<const Observations> observed;
  std::shared_ptr<const std::vector<Chore>> chores;
  std::vector<std::pair<WorkId, OpId>> bucketed;  // Collectives that a fix has put into another.
  bool links_missing = false;  // Some wait, callback or stream's kind is not known, so neither are all orderings.
  double tail = 0;             // Host work after the last call.
  double tail_spared = 0;
  double least_length = 0;  // What other threads and processes need to keep up with it, on average.
  double overshoot = 0;     // The share of more iterations that it runs, once a fix has it test less often.
  Time anchored_ns = 0;

  /// The steps as they are now, so that a fix can edit while it loops over them.
  std::vector<StepId> in_order() const;
  /// The step that issues the operation, or none.
  StepId step_of(OpId op) const;
  const GpuWork* work_of(StepId step) const { return steps[step].work == kNone ? nullptr : &works[steps[step].work]; }
  const Gpu& gpu_of(const GpuWork& work) const { return hardware->gpu(streams[work.stream].device); }
  bool on_legacy_stream(StepId step) const {
    return steps[step].stream != kNone && streams[steps[step].stream].kind == model::StreamKind::LegacyDefault;
  }
  /// The first and last step of the user's statement that holds this one.
  StepId statement_begin(StepId step) const;
  StepId statement_end(StepId step) const;
  /// Whether its thread goes on only once its work has ended, by its own wait or by one in the same statement.
  bool blocks(StepId step) const { return steps[step].awaits == Awaits::OwnWork || statement_end(step) != step; }
  /// `step` is the last of its statement.
  Need need_of(StepId step) const { return std::max(steps[step].need, steps[statement_begin(step)].need); }
  /// The nearest host work of its thread; none for work whose call is not in the trace.
  StepId host_work_before(StepId step) const;
  StepId host_work_after(StepId step) const;
  /// The nearest step of its thread with GPU work, or none.
  StepId previous_issue(StepId step) const;
  StepId next_issue(StepId step) const;

  /// Puts an unlinked step into `anchor`'s thread, just after it.
  void link_after(StepId anchor, StepId step);
  void unlink(StepId step);
};

}  // namespace whywait::analysis
