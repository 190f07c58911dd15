#include "analyzer/analysis/graph/blame.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/analysis/graph/partition.hpp"
#include "analyzer/analysis/graph/tracer_cost.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

constexpr Time kUsualDispatchLimit = 20'000;
constexpr Time kLongestDispatchLimit = 100'000;  // Drivers that batch submissions, as on Windows, come near this.
constexpr Time kSimultaneous = 2'000;
constexpr Time kContextSwitch = 500'000;
constexpr Time kSlowestHandOver = 500'000;
constexpr Index kRecentOps = 256;

class Blamer {
 public:
  explicit Blamer(const Graph& graph)
      : graph_(graph),
        process_(graph.process),
        ops_(graph.ops),
        waits_(graph.ops.size()),
        last_on_engine_(process_.devices.size() * DeviceModel::kEnginesPerDevice, kNone),
        busy_(process_.devices.size(), {-model::kMaxTime, -model::kMaxTime}),
        links_missing_(graph.dependencies.unlinked_waits > 0 || process_.identity.source == model::Source::Kineto) {
    for (const model::Overhead& overhead : process_.overheads) {
      if (overhead.kind == model::OverheadKind::Tracer) tracer_.append({overhead.start, overhead.end});
    }
  }

  WaitTable blame() {
    for (const OpId op : ops_.ids()) {
      Wait& wait = waits_[op];
      find_ready(op, wait);
      wait.at_head = wait.ready;
      const OpId in_channel = take_channel(op);
      const OpId on_engine =
          is_transfer(ops_.kind[op]) ? std::exchange(last_on_engine_[graph_.hardware.engine_of(op)], op) : kNone;
      if (ops_.channel[op] == kNone) wait.queued = Cause::CopyEngine;
      find_at_head(op, ops_.channel[op] == kNone ? on_engine : in_channel, wait);
      wait.released = wait.at_head;
      forget_before(ops_.start[op] - graph_.dispatch_limit);
      if (is_transfer(ops_.kind[op])) {
        hold_until_end(op, on_engine, Cause::CopyEngine, wait);
      } else if (ops_.start[op] - wait.at_head > kSimultaneous) {
        find_sm_holder(op, wait);
      }
      if (is_being_fetched(op, wait)) {
        wait.rest = Cause::Tracer;
      } else if (unexplained(op, wait)) {
        explain_rest(op, in_channel, wait);
      }
      recent_.push_back(op);
      if (uses_sms(ops_.kind[op])) note_busy(op);
    }
    return std::move(waits_);
  }

 private:
  Time issue_moment(OpId op) const {
    const CallId call = ops_.call[op];
    const Blocks blocks = graph_.host.blocks[call];
    Time issued = graph_.calls.end[call];
    if (blocks == Blocks::OnOwnEnd || blocks == Blocks::OnOwnStart) {
      const Time usual = graph_.host.usual_cost[graph_.calls.api[call]];
      issued = std::min(issued, graph_.calls.start[call] + usual);
    }
    return std::min(issued, ops_.start[op]);
  }

  void find_ready(OpId op, Wait& wait) const {
    const bool issued = ops_.call[op] != kNone;
    wait.issued = wait.ready = issued ? issue_moment(op) : -model::kMaxTime;
    for (const Edge& edge : graph_.dependencies.before(op)) {
      const Time ended = std::min(ops_.end[edge.from], ops_.start[op]);
      if (edge.kind == EdgeKind::Assumed || ended <= wait.ready) continue;
      wait.ready = ended;
      wait.dependency = edge.from;
      const bool chain = edge.kind == EdgeKind::Graph && ops_.stream[edge.from] == ops_.stream[op];
      wait.not_ready = edge.kind == EdgeKind::Stream || chain ? Cause::StreamOrder
                       : edge.kind == EdgeKind::DefaultStream ? Cause::DefaultStream
                                                              : Cause::EventWait;
    }
    if (issued) return;
    // With no call to go by, it counts as issued when its stream was free.
    wait.issued = wait.ready = wait.dependency == kNone ? ops_.start[op] : wait.ready;
  }

  OpId take_channel(OpId op) {
    const Index channel = ops_.channel[op];
    if (channel == kNone) return kNone;
    if (channel >= last_in_channel_.size()) last_in_channel_.resize(channel + 1, kNone);
    return std::exchange(last_in_channel_[channel], op);
  }

  bool issued_before(OpId first, OpId second) const {
    return ops_.call[first] != kNone && ops_.call[second] != kNone &&
           graph_.calls.start[ops_.call[first]] <= graph_.calls.end[ops_.call[second]];
  }

  /// A graph's kernels go through one channel without keeping its order.
  bool are_kernels_of_one_launch(OpId first, OpId second) const {
    return ops_.call[first] != kNone && ops_.call[first] == ops_.call[second] && is_kernel(ops_.kind[second]);
  }

  void find_at_head(OpId op, OpId previous, Wait& wait) const {
    if (previous == kNone || !issued_before(previous, op) || are_kernels_of_one_launch(previous, op)) return;
    const Wait& front = waits_[previous];
    if (front.at_head <= wait.ready + kSimultaneous || (front.ahead == kNone && front.dependency == kNone)) return;
    wait.at_head = front.at_head;
    wait.ahead = front.ahead != kNone ? front.ahead : previous;
  }

  bool hold_until_end(OpId op, OpId holder, Cause cause, Wait& wait) const {
    if (holder == kNone || ops_.end[holder] <= wait.released || ops_.end[holder] > ops_.start[op] + kSimultaneous) {
      return false;
    }
    wait.released = std::min(ops_.end[holder], ops_.start[op]);
    wait.holder = holder;
    wait.held = cause;
    return true;
  }

  void find_sm_holder(OpId op, Wait& wait) const {
    const Time start = ops_.start[op];
    const model::Stream& stream = process_.streams[ops_.stream[op]];
    const Partition own = partition_of(process_, ops_.stream[op]);
    float taken = 0, largest = 0;
    OpId biggest = kNone, foreign = kNone;
    Time freed = 0;
    for (const OpId other : recent_) {
      const model::Stream& other_stream = process_.streams[ops_.stream[other]];
      if (ops_.end[other] <= wait.at_head || !uses_sms(ops_.kind[other]) || other_stream.device != stream.device)
        continue;
      if (other_stream.whole_context() != stream.whole_context()) foreign = other;
      const Shape shape = graph_.hardware.shape_of(other);
      if (!shape.known || other_stream.whole_context() != stream.whole_context()) continue;
      const float slots = shape.slots * own.reached_by(partition_of(process_, ops_.stream[other]));
      if (slots == 0) continue;
      taken += slots;
      if (ops_.end[other] <= start && (freed == 0 || ops_.end[other] > freed)) freed = ops_.end[other];
      if (slots >= largest) biggest = other;
      largest = std::max(largest, slots);
    }
    const bool late = start - wait.at_head > graph_.dispatch_limit / 2;
    if (foreign == kNone && late) foreign = last_foreign_kernel(op, wait.at_head);
    if (foreign != kNone && late) {
      wait.holder = foreign;
      wait.held = Cause::ContextSwitch;
      wait.released = start;
    } else if (DeviceModel::sms_full(taken) && (late || ops_.end[biggest] <= start) &&
               held_throughout(biggest, op, wait)) {
      wait.holder = biggest;
      wait.released = ops_.end[biggest] <= start ? freed : start;
    }
  }

  /// The SMs being full at the end of a wait does not explain its beginning. The holder must have been ahead all along,
  /// or, where no hidden event can be the reason, the SMs must never have been idle.
  bool held_throughout(OpId holder, OpId op, const Wait& wait) const {
    const Time since = wait.at_head + graph_.dispatch_limit;
    return busy_[process_.device_of(op)].start <= since && (!links_missing_ || waits_[holder].at_head <= since);
  }

  void note_busy(OpId op) {
    Interval& busy = busy_[process_.device_of(op)];
    if (ops_.start[op] > busy.end + graph_.dispatch_limit) busy.start = ops_.start[op];
    busy.end = std::max(busy.end, ops_.end[op]);
  }

  /// A switch of contexts takes far longer than a dispatch, so the kernel before it has left `recent_`.
  OpId last_foreign_kernel(OpId op, Time since) const {
    const model::Stream& stream = process_.streams[ops_.stream[op]];
    for (const OpId other : IdRange<OpId>{op.back(kRecentOps), op}.reversed()) {
      const model::Stream& other_stream = process_.streams[ops_.stream[other]];
      if (!uses_sms(ops_.kind[other]) || other_stream.device != stream.device) continue;
      const bool switched =
          other_stream.whole_context() != stream.whole_context() && ops_.end[other] + kContextSwitch > since;
      return switched ? other : kNone;
    }
    return kNone;
  }

  /// Whether it is a kernel of a graph that started late while the GPU was still taking that graph in.
  bool is_being_fetched(OpId op, const Wait& wait) const {
    const CallId call = ops_.call[op];
    return (ops_.flags[op] & model::kFromGraph) != 0 && call != kNone && is_kernel(ops_.kind[op]) &&
           op != graph_.order.op_of(call) && ops_.start[op] - wait.released > graph_.dispatch_limit / 2 &&
           ops_.start[op] <= fetched_until(graph_, call) && queued_ahead(op, wait) == Cause::Unknown;
  }

  bool unexplained(OpId op, const Wait& wait) const { return ops_.start[op] - wait.released > graph_.dispatch_limit; }

  /// What was put ahead of it without being an operation: into its own stream, or behind what it depends on.
  Cause queued_ahead(OpId op, const Wait& wait) const {
    const Index node = ops_.graph_node[op];
    if (node != kNone && process_.graph_nodes[node].follows_host_node) return Cause::HostCallback;
    if (ops_.call[op] == kNone) return Cause::Unknown;
    const auto behind = [&](OpId earlier, StreamId stream) {
      return graph_.unseen.queued_between(earlier == kNone ? kNone : ops_.call[earlier], ops_.call[op], stream);
    };
    const Cause own = behind(graph_.order.previous_in_stream[op], ops_.stream[op]);
    return own != Cause::Unknown || wait.dependency == kNone ? own
                                                             : behind(wait.dependency, ops_.stream[wait.dependency]);
  }

  void explain_rest(OpId op, OpId in_channel, Wait& wait) const {
    const CallId call = ops_.call[op];
    const bool staged =
        ops_.memory[op] == model::MemoryKind::Pageable && call != kNone && graph_.calls.end[call] >= ops_.start[op];
    if (staged && !links_missing_) {
      wait.rest = Cause::PageableCopy;
      return;
    }
    // The code itself has to be uploaded, which may queue behind the program's copies.
    const LateLoad* load = graph_.late_load_before(op);
    const bool behind_load = load != nullptr && ops_.end[load->drained] > wait.released;
    if (call != kNone && (graph_.host.cause[call] == Cause::ModuleLoad || behind_load) && !links_missing_) {
      wait.rest = Cause::ModuleLoad;
      return;
    }
    if (const Cause queued = queued_ahead(op, wait); queued != Cause::Unknown) {
      // The hardware held nothing up if it then went on waiting for the host.
      if (queued == Cause::HostCallback) {
        wait.at_head = wait.released = wait.ready;
        wait.ahead = wait.holder = kNone;
      }
      wait.rest = queued;
      return;
    }
    const auto just_ended = [&](OpId other) {
      return other != kNone && ops_.end[other] > wait.released && ops_.end[other] <= ops_.start[op] &&
             ops_.start[op] - ops_.end[other] <= graph_.dispatch_limit;
    };
    OpId latest = kNone, in_queue = just_ended(in_channel) ? in_channel : kNone;
    for (const OpId other : recent_) {
      if (!just_ended(other)) continue;
      if (latest == kNone || ops_.end[other] >= ops_.end[latest]) latest = other;
      if (in_queue == kNone && ops_.channel[op] != kNone && ops_.channel[other] == ops_.channel[op]) in_queue = other;
    }
    if (latest == kNone && links_missing_) latest = ended_shortly_before(op, wait.released);
    if (in_queue != kNone && !are_kernels_of_one_launch(in_queue, op)) {
      hold_until_end(op, in_queue, Cause::SharedChannel, wait);
    } else if (latest != kNone && links_missing_) {
      wait = {.issued = wait.issued, .dependency = latest, .not_ready = Cause::EventWait};
      wait.ready = wait.at_head = wait.released = ops_.end[latest];
    } else {
      const Interval rest{wait.released, ops_.start[op]};
      wait.rest = staged                                     ? Cause::PageableCopy
                  : tracer_.within(rest) > rest.length() / 2 ? Cause::Tracer
                                                             : Cause::Unknown;
    }
  }

  /// After a long wait, an end that is somewhat further off than a dispatch is no coincidence either.
  OpId ended_shortly_before(OpId op, Time since) const {
    const Time start = ops_.start[op], earliest = start - std::min((start - since) / 20, kSlowestHandOver);
    OpId latest = kNone;
    for (const OpId other : IdRange<OpId>{op.back(kRecentOps), op}.reversed()) {
      if (ops_.end[other] >= earliest && ops_.end[other] <= start &&
          (latest == kNone || ops_.end[other] > ops_.end[latest]))
        latest = other;
    }
    return latest;
  }

  void forget_before(Time moment) {
    std::erase_if(recent_, [&](OpId op) { return ops_.end[op] < moment; });
    if (recent_.size() > kRecentOps) recent_.erase(recent_.begin() + kRecentOps / 2, recent_.end() - kRecentOps / 4);
  }

  const Graph& graph_;
  const model::Process& process_;
  const model::Operations& ops_;
  WaitTable waits_;
  std::vector<OpId> last_in_channel_, last_on_engine_;
  std::vector<OpId> recent_;  // Running, or ended within a dispatch of the operation at hand.
  IntervalSet tracer_;
  std::vector<Interval> busy_;  // Per device: the latest unbroken run of work on its SMs.
  bool links_missing_;
};

}  // namespace

Time find_dispatch_limit(const model::Process& process, const Order& order) {
  std::vector<Time> delays;
  const Index stride = process.ops.size() / 8192 + 1;
  for (OpId op{0}; op < process.ops.end_id(); op = op + stride) {
    const CallId call = process.ops.call[op];
    const OpId previous = order.previous_in_stream[op];
    if (call == kNone || (previous != kNone && process.ops.end[previous] > process.calls.start[call])) continue;
    const bool alone = op == OpId(0) || process.ops.end[op - 1] <= process.calls.start[call];
    if (alone) delays.push_back(process.ops.start[op] - process.calls.end[call]);
  }
  return std::clamp(3 * median(std::move(delays)), kUsualDispatchLimit, kLongestDispatchLimit);
}

WaitTable blame_waits(const Graph& graph) { return Blamer(graph).blame(); }

}  // namespace whywait::analysis
