#include "analyzer/analysis/graph/host_waits.hpp"

#include <algorithm>

#include "analyzer/analysis/graph/context_work.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr Time kCostliestUsualCall = 10'000;
constexpr Time kSlowCall = 100'000;
constexpr Time kUnexplainedCall = 1'000'000;
constexpr Index kDeepQueue = 256;  // Drivers hold about a thousand launches.
constexpr Index kNeighbourCalls = 32;
constexpr Index kPollsInALoop = 3;
constexpr std::size_t kCostSamples = 4096;

std::vector<Time> usual_costs(const model::Process& process) {
  std::vector<std::vector<Time>> samples(process.apis.size());
  std::vector<std::uint64_t> seen(process.apis.size());
  for (const CallId call : process.calls.ids()) {
    const Index api = process.calls.api[call];
    const std::uint64_t nth = ++seen[api];
    if (nth <= kCostSamples || nth % 61 == 0) samples[api].push_back(process.calls.duration(call));
  }
  std::vector<Time> costs;
  costs.reserve(samples.size());
  for (auto& durations : samples) costs.push_back(std::min(quantile(std::move(durations), 0.25), kCostliestUsualCall));
  return costs;
}

class Classifier {
 public:
  Classifier(const model::Process& process, const Order& order, HostWaits& out)
      : process_(process),
        ops_(process.ops),
        calls_(process.calls),
        order_(order),
        out_(out),
        contexts_(process),
        queues_(process.streams.size()),
        launched_(process.strings.size(), false),
        overtook_(process.apis.size(), false) {
    const auto setting = process.settings.find("CUDA_LAUNCH_BLOCKING");
    launches_block_ = setting != process.settings.end() && setting->second == "1";
  }

  void classify() {
    for (const CallId call : calls_.ids()) {
      const ApiKind kind = process_.api_kind(call);
      const OpId op = order_.op_of(call);
      const StreamId stream = op != kNone ? ops_.stream[op] : calls_.stream[call];
      out_.cause[call] = instantiates(process_, call) ? Cause::ModuleLoad : cause_by_kind(kind, op);
      if (!is_query(kind)) other(call, kind, op, contexts_.last_before(call, stream));
      for (const OpId issued : order_.ops_of(call)) note_issue(issued);
    }
    // A free that met an idle GPU would have waited for a busy one, unless this trace shows that it does not.
    for (const CallId call : calls_.ids()) {
      if (process_.api_kind(call) == ApiKind::Free && overtook_[calls_.api[call]] &&
          !waited(call, out_.blocker[call])) {
        set(call, Blocks::Never, kNone);
      }
    }
  }

 private:
  struct Queue {
    OpId oldest = kNone;  // The first operation that has not ended.
    Index depth = 0;
  };

  Cause cause_by_kind(ApiKind kind, OpId op) const {
    if (is_sync(kind) || is_query(kind)) return Cause::HostSync;
    if (kind == ApiKind::Alloc || kind == ApiKind::Free || is_pool_call(kind)) {
      return Cause::Allocation;
    }
    if (kind == ApiKind::ModuleLoad) return Cause::ModuleLoad;
    if (kind == ApiKind::Mpi || kind == ApiKind::Setup || (kind == ApiKind::Other && op == kNone))
      return Cause::HostWork;
    if (op == kNone || kind == ApiKind::GraphLaunch || !is_copy(ops_.kind[op])) return Cause::LaunchOverhead;
    if (ops_.bytes[op] <= kSmallCopyBytes) return Cause::SmallCopies;
    return ops_.memory[op] == model::MemoryKind::Pageable ? Cause::PageableCopy : Cause::LaunchOverhead;
  }

  void other(CallId call, ApiKind kind, OpId op, OpId last) {
    if ((calls_.flags[call] & model::kCaptured) != 0 || kind == ApiKind::Mpi) return;
    if (kind == ApiKind::DeviceSync) return set(call, Blocks::OnContext, ended_by(last, call) ? last : kNone);
    if (is_sync(kind)) return set(call, Blocks::OnCovered, kNone);
    if (op != kNone && kind != ApiKind::GraphLaunch && waits_for_own(call, kind, op)) return;
    // cudaFree(0) frees nothing and returns at once, so it says nothing about the others.
    const bool did_work = calls_.duration(call) > kCostliestUsualCall;
    if (last != kNone && !ended_by(last, call) && did_work) overtook_[calls_.api[call]] = true;
    if (kind == ApiKind::Free && (last == kNone || ended_by(last, call))) return set(call, Blocks::OnContext, last);
    if (calls_.duration(call) > 3 * out_.usual_cost[calls_.api[call]]) slow(call, kind, op, last);
  }

  bool waits_for_own(CallId call, ApiKind kind, OpId op) {
    const bool pageable = ops_.memory[op] == model::MemoryKind::Pageable;
    const bool outlasted = ops_.end[op] <= calls_.end[call];
    if (is_transfer(ops_.kind[op]) && (pageable || kind == ApiKind::Copy)) {
      // Small uploads travel inside the command, and larger ones fit the staging buffer: neither waits for its stream.
      const bool staged = pageable && ops_.kind[op] == model::OpKind::H2D;
      if (staged && (ops_.bytes[op] <= kSmallCopyBytes || ops_.start[op] > calls_.end[call])) return false;
      if (!staged && !ended_by(op, call)) return false;
      set(call, outlasted || !staged ? Blocks::OnOwnEnd : Blocks::OnOwnStart, op);
      if (ops_.bytes[op] > kSmallCopyBytes || waited(call, order_.previous_in_stream[op])) {
        out_.cause[call] = pageable ? Cause::PageableCopy : Cause::HostSync;
      }
      return true;
    }
    const bool seen_to = ops_.duration(op) >= kSlowCall && calls_.end[call] - ops_.end[op] <= 2 * kClockSlack;
    if (!(launches_block_ && ended_by(op, call)) && !(outlasted && seen_to)) return false;
    set(call, Blocks::OnOwnEnd, op);
    out_.cause[call] = Cause::HostSync;
    return true;
  }

  void slow(CallId call, ApiKind kind, OpId op, OpId last) {
    const Time duration = calls_.duration(call);
    Cause& cause = out_.cause[call];
    const bool issues = cause == Cause::LaunchOverhead || cause == Cause::SmallCopies;
    const auto said = overhead_in(call);
    const bool first_launch = op != kNone && is_kernel(ops_.kind[op]) && !launched_[ops_.name[op]];
    if (said == model::OverheadKind::Tracer) {
      cause = Cause::Tracer;
    } else if (said == model::OverheadKind::ModuleLoad || (first_launch && duration >= kSlowCall)) {
      cause = Cause::ModuleLoad;
      if (op != kNone && last != kNone && !ended_by(last, call) && ops_.end[last] <= ops_.start[op] + kClockSlack)
        out_.late_loads.push_back({call, last});
    } else if (issues && queue_was_full(call, kind, op, said == model::OverheadKind::QueueFull)) {
      cause = Cause::QueueFull;
      return;
    } else if (const CallId holder = issues ? lock_holder(call) : kNone; holder != kNone) {
      cause = Cause::DriverLock;
      if (duration >= kSlowCall && calls_.end[call] - calls_.end[holder] < duration / 4) {
        set(call, Blocks::OnCall, kNone);
        out_.lock_holders.emplace_back(call, holder);
      }
      return;
    } else if (issues && duration >= kUnexplainedCall && kind != ApiKind::GraphLaunch) {
      cause = Cause::Unknown;
    }
    // The GPU may also have run dry by chance, so the call must have returned soon after, or be one that loads code.
    const bool drained = duration >= kSlowCall && waited(call, last) && ended_by(last, call);
    if (drained && (cause == Cause::ModuleLoad || calls_.end[call] - ops_.end[last] <= duration / 10)) {
      set(call, Blocks::OnContext, last);
      if (cause == Cause::HostWork || cause == Cause::Unknown) cause = Cause::HostSync;
    }
  }

  bool queue_was_full(CallId call, ApiKind kind, OpId op, bool driver_said) {
    const StreamId stream = op != kNone ? ops_.stream[op] : calls_.stream[call];
    if (stream == kNone) return driver_said;
    Queue& queue = queues_[stream];
    while (queue.depth > 0 && queue.oldest != kNone && ops_.end[queue.oldest] <= calls_.end[call]) {
      queue.oldest = order_.next_in_stream[queue.oldest];
      --queue.depth;
    }
    if (!driver_said && (queue.depth < kDeepQueue || kind == ApiKind::GraphLaunch)) return false;
    const OpId freed = queue.oldest == kNone ? kNone : order_.previous_in_stream[queue.oldest];
    if (waited(call, freed) && ops_.call[freed] < call) set(call, Blocks::OnBlocker, freed);
    return driver_said || out_.blocks[call] == Blocks::OnBlocker;
  }

  CallId lock_holder(CallId call) const {
    CallId holder = kNone;
    for (const CallId other : IdRange<CallId>{call.back(kNeighbourCalls), call}) {
      const ApiKind kind = process_.api_kind(other);
      if (calls_.thread[other] == calls_.thread[call] || is_sync(kind) || kind == ApiKind::Mpi) continue;
      if (calls_.end[other] <= calls_.start[call] || calls_.end[other] > calls_.end[call]) continue;
      if (holder == kNone || calls_.end[other] > calls_.end[holder]) holder = other;
    }
    return holder;
  }

  /// The kind of overhead that the driver reported for the call.
  std::optional<model::OverheadKind> overhead_in(CallId call) {
    const auto& overheads = process_.overheads;
    while (overhead_ < overheads.size() && overheads[overhead_].start < calls_.start[call]) ++overhead_;
    EnumArray<model::OverheadKind, Time, 3> total;
    for (std::size_t at = overhead_; at < overheads.size() && overheads[at].start < calls_.end[call]; ++at) {
      const model::Overhead& overhead = overheads[at];
      if (overhead.thread != calls_.thread[call]) continue;
      total[overhead.kind] += std::min(overhead.end, calls_.end[call]) - overhead.start;
      if (total[overhead.kind] > calls_.duration(call) / 2) return overhead.kind;
    }
    // The driver reports the loading of a function, but not that of the library around it.
    return total[model::OverheadKind::ModuleLoad] > 0 ? std::optional(model::OverheadKind::ModuleLoad) : std::nullopt;
  }

  void note_issue(OpId op) {
    contexts_.note_issue(op);
    launched_[ops_.name[op]] = true;
    Queue& queue = queues_[ops_.stream[op]];
    if (queue.depth++ == 0) queue.oldest = op;
  }

  bool ended_by(OpId op, CallId call) const { return op != kNone && ops_.end[op] <= calls_.end[call] + kClockSlack; }
  bool waited(CallId call, OpId op) const { return op != kNone && ops_.end[op] > calls_.start[call]; }
  void set(CallId call, Blocks blocks, OpId blocker) {
    out_.blocks[call] = blocks;
    out_.blocker[call] = blocker;
  }

  const model::Process& process_;
  const model::Operations& ops_;
  const model::Calls& calls_;
  const Order& order_;
  HostWaits& out_;
  ContextWork contexts_;
  Table<StreamId, Queue> queues_;
  std::vector<bool> launched_;  // Per kernel name.
  std::vector<bool> overtook_;  // Per API: it has returned while earlier work was still running.
  std::size_t overhead_ = 0;
  bool launches_block_ = false;
};

OpId last_covered(const model::Operations& ops, std::span<const Edge> covered) {
  OpId last = kNone;
  for (const Edge& edge : covered) {
    if (last == kNone || ops.end[edge.from] > ops.end[last]) last = edge.from;
  }
  return last;
}

}  // namespace

HostWaits::HostWaits(const model::Process& process, const Order& order)
    : blocks(process.calls.size(), Blocks::Never),
      cause(process.calls.size()),
      blocker(process.calls.size(), kNone),
      usual_cost(usual_costs(process)) {
  Classifier(process, order, *this).classify();
}

void HostWaits::follow(const model::Process& process, const Order& order, const Dependencies& dependencies) {
  const model::Calls& calls = process.calls;
  Table<ThreadId, Index> polls_in_a_row(process.threads.size(), 0);
  for (const CallId call : calls.ids()) {
    Index& polls = polls_in_a_row[calls.thread[call]];
    if (!is_query(process.api_kind(call))) {
      polls = 0;
      if (blocks[call] == Blocks::OnCovered) blocker[call] = last_covered(process.ops, dependencies.covered_by(call));
      continue;
    }
    const CallId previous = order.previous_call[call];
    const bool failed_before = polls > 0 && (calls.flags[previous] & model::kNotReady) != 0;
    ++polls;
    const OpId last = last_covered(process.ops, dependencies.covered_by(call));
    if (last == kNone || (!failed_before && polls < kPollsInALoop)) continue;
    // The loop must have seen the work unfinished: an allocator's occasional look at old events waits for nothing.
    if (process.ops.end[last] + kClockSlack < calls.start[previous]) continue;
    for (CallId poll = call; polls > 0; --polls, poll = order.previous_call[poll]) {
      blocks[poll] = poll == call ? Blocks::OnCovered : Blocks::Polling;
      blocker[poll] = last;
    }
  }
}

CallId HostWaits::lock_holder(CallId call) const {
  const auto found =
      std::partition_point(lock_holders.begin(), lock_holders.end(), [&](const auto& row) { return row.first < call; });
  return found == lock_holders.end() || found->first != call ? kNone : found->second;
}

}  // namespace whywait::analysis
