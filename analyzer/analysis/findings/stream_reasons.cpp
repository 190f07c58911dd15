#include "analyzer/analysis/findings/stream_reasons.hpp"

#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr Index kKernelsSearched = 256;
constexpr double kGoodOverlap = 0.75, kNearlyAll = 0.98;

/// What keeps one stream's work from running beside another's.
struct Obstacles {
  CauseTimes total;
  EnumArray<Cause, SeenWait, kCauses> worst;
  double weight = 1;  // Of the program that is being added.

  void add(const Graph& graph, Cause cause, const SeenWait& seen) {
    if (seen.waiter == kNone) return;
    if (cause != Cause::Unknown &&
        (seen.blocker == kNone || graph.ops.stream[seen.waiter] == graph.ops.stream[seen.blocker]))
      return;
    const double sum = static_cast<double>(total[cause]) + weight * static_cast<double>(seen.when.length());
    total[cause] = static_cast<Time>(std::min<double>(model::kMaxTime, sum));
    if (seen.when.length() > worst[cause].when.length()) worst[cause] = seen;
  }
};

OpId next_in_another_stream(const Graph& graph, OpId op) {
  for (const OpId other : IdRange<OpId>{op, std::min(op + kKernelsSearched, graph.ops.end_id())}) {
    if (graph.ops.stream[other] != graph.ops.stream[op] && graph.waits[other].issued >= graph.ops.start[op])
      return other;
  }
  return kNone;
}

bool runs_on(const Graph& graph, const GpuWork& work, Index device) {
  return work.op != kNone && graph.process.device_of(work.op) == device;
}

Obstacles find_obstacles(const Graph& graph, const Replay& replay, Index device) {
  Obstacles obstacles;
  for (const Program& program : replay.programs()) {
    obstacles.weight = program.weight;
    for (const GpuWork& work : program.works) {
      if (!runs_on(graph, work, device)) continue;
      const Wait& wait = graph.waits[work.op];
      const OpId previous = graph.order.previous_in_stream[work.op];
      const Time free = std::clamp(previous == kNone ? wait.issued : graph.ops.end[previous], wait.issued, wait.ready);
      obstacles.add(graph, wait.not_ready, {{free, wait.ready}, work.op, wait.dependency});
      obstacles.add(graph, wait.queued, {{wait.ready, wait.at_head}, work.op, wait.ahead});
      obstacles.add(graph, wait.held, {{wait.at_head, wait.released}, work.op, wait.holder});
      if (wait.rest == Cause::Unknown)
        obstacles.add(graph, wait.rest, {{wait.released, graph.ops.start[work.op]}, work.op});
    }
    for (const CallId call : calls_in(graph.process, program.stretch.issue)) {
      if (!graph.stood_still(call)) continue;
      SeenWait seen = blocked_in(graph, call);
      // A pageable copy holds its thread until it is over, which keeps every other stream's next copy from being
      // issued.
      if (graph.host.cause[call] == Cause::PageableCopy) seen.waiter = next_in_another_stream(graph, seen.blocker);
      // The wait that ends an iteration holds up only the next.
      if (seen.waiter != kNone && program.step_of(seen.waiter) != kNone)
        obstacles.add(graph, graph.host.cause[call], seen);
    }
  }
  return obstacles;
}

std::string mechanism(const Graph& graph, Cause cause, const SeenWait& worst, Index device) {
  const model::Process& process = graph.process;
  const std::string waiter = describe_op(process, worst.waiter);
  const std::string blocker =
      worst.blocker == kNone ? "something that is not in the trace" : describe_op(process, worst.blocker);
  std::string example = format("{} waited {} for {}", waiter, duration_text(worst.when.length()), blocker);
  switch (cause) {
    case Cause::CopyEngine:
      return graph.hardware.gpu(device).one_engine
                 ? format("they serialize on the one copy engine, which serves both directions in issue order: {}",
                          example)
                 : format("copies in one direction run one at a time: {}", example);
    case Cause::Unknown: return example;
    case Cause::SmCapacity: return format("kernels that fill the SMs leave no room for others: {}", example);
    case Cause::SharedChannel: return format("they share hardware queues: {}", example);
    case Cause::ContextSwitch: return format("contexts take turns on the GPU: {}", example);
    case Cause::DefaultStream: return format("the legacy default stream orders them: {}", example);
    default:
      return worst.call == kNone ? format("events order them: {}", example)
                                 : format("{} keeps the host from issuing {} until {} has ended",
                                          describe_call(process, worst.call), waiter, blocker);
  }
}

std::optional<Statement> why_priority_helps(const Graph& graph, const Replay& replay, Index device) {
  for (const Program& program : replay.programs()) {
    for (const GpuWork& work : program.works) {
      const OpId overtaken = runs_on(graph, work, device) && program.streams[work.stream].priority < 0
                                 ? overtaken_by_priority(graph, work.op)
                                 : kNone;
      if (overtaken == kNone) continue;
      const auto level = [](Program& edited) {
        for (LocalStream& stream : edited.streams) stream.priority = 0;
      };
      const double loss = share_of(replay.run(level).length, replay.untraced().length) - 1;
      return Statement{
          format("The higher priority of {} lets {} start between the {} of {}. At equal priority it "
                 "would wait for the last of them, {}.",
                 stream_label(graph.process, graph.ops.stream[work.op]), describe_op(graph.process, work.op),
                 count_text(static_cast<std::uint64_t>(graph.hardware.shape_of(overtaken).waves), "wave"),
                 describe_op(graph.process, overtaken),
                 loss >= 0.01 ? format("and the program would take {} longer", percent_text(loss))
                              : "though that would cost the program nothing"),
          op_id(work.op)};
    }
  }
  return std::nullopt;
}

}  // namespace

OpId overtaken_by_priority(const Graph& graph, OpId op) {
  const auto& ops = graph.ops;
  const model::Stream& stream = graph.process.streams[ops.stream[op]];
  if (!uses_sms(ops.kind[op]) || !stream.priority) return kNone;
  for (const OpId other : IdRange<OpId>{op.back(kKernelsSearched), op}.reversed()) {
    const model::Stream& lower = graph.process.streams[ops.stream[other]];
    if (ops.end[other] <= ops.end[op] || !is_kernel(ops.kind[other]) || lower.whole_context() != stream.whole_context())
      continue;
    if (lower.priority.value_or(0) > *stream.priority && graph.hardware.shape_of(other).waves > 1) return other;
  }
  return kNone;
}

std::vector<Statement> stream_reasons(const Graph& graph, const Replay& replay, const DeviceResult& result,
                                      bool has_findings) {
  const Index device = result.device;
  const std::vector<StreamSummary>& busy = result.steady.streams;
  OpId example = kNone;
  for (const Program& program : replay.programs()) {
    for (const GpuWork& work : program.works) {
      if (runs_on(graph, work, device) &&
          (example == kNone || graph.ops.duration(work.op) > graph.ops.duration(example)))
        example = work.op;
    }
  }
  if (busy.empty() || example == kNone) return {};
  if (busy.size() == 1)
    return {{format("All {} work is on {}, which runs one operation at a time, so nothing overlaps.",
                    graph.process.devices.size() > 1 ? format("GPU {}'s", graph.process.devices[device].id) : "its",
                    busy.front().label),
             op_id(example)}};

  double sum = 0;
  for (const StreamSummary& stream : busy) sum += static_cast<double>(stream.busy_ns);
  const auto busiest = static_cast<double>(busy.front().busy_ns);
  const double hidden = std::clamp(share_of(sum - static_cast<double>(result.steady.busy_ns), sum - busiest), 0.0, 1.0);
  const Obstacles obstacles = find_obstacles(graph, replay, device);
  const Cause cause = largest_cause(obstacles.total);

  // Among many streams a little overlap hides most of the work, and may still leave much to gain.
  const bool well = hidden >= (has_findings ? kNearlyAll : kGoodOverlap);
  Statement statement{
      format("Its {} {}", count_text(busy.size(), "stream"),
             hidden < 0.02 ? "do not overlap"
                           : format("overlap {}: {} of the others' work runs while the busiest one works",
                                    well ? "well" : "in part", percent_text(hidden))),
      op_id(example)};
  const bool explained = static_cast<double>(obstacles.total[cause]) > 0.1 * (sum - busiest);
  if (well || (hidden >= kGoodOverlap && !explained)) {
    statement.text += ".";
  } else if (explained) {
    statement.text += format("{} {}.", hidden < 0.02 ? " because" : ". The rest does not, mostly because",
                             mechanism(graph, cause, obstacles.worst[cause], device));
    statement.explain = op_id(obstacles.worst[cause].waiter);
  } else {
    statement.text +=
        ". Nothing on the GPU holds them back: each one's work has ended by the time the host issues the next's.";
  }
  std::vector<Statement> reasons{statement};
  if (auto priority = why_priority_helps(graph, replay, device)) reasons.push_back(std::move(*priority));
  return reasons;
}

}  // namespace whywait::analysis
