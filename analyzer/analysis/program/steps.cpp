#include <algorithm>
#include <map>

#include "analyzer/analysis/program/reading.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

StepKind step_kind(const Graph& graph, CallId call) {
  if ((graph.calls.flags[call] & model::kCaptured) != 0) return StepKind::Other;
  const ApiKind kind = graph.process.api_kind(call);
  if (is_sync(kind) || graph.host.blocks[call] == Blocks::OnCovered) return StepKind::Sync;
  switch (kind) {
    case ApiKind::EventRecord: return StepKind::Record;
    case ApiKind::StreamWaitEvent: return StepKind::Wait;
    case ApiKind::Alloc:
    case ApiKind::PoolAlloc: return StepKind::Allocate;
    case ApiKind::Free:
    case ApiKind::PoolFree: return StepKind::Free;
    case ApiKind::ModuleLoad: return StepKind::Load;
    case ApiKind::HostCallback:
    case ApiKind::Prefetch:
    case ApiKind::HiddenStreamWork: return StepKind::Callback;
    case ApiKind::Mpi: return StepKind::Message;
    default: return StepKind::Other;
  }
}

class StepBuilder {
 public:
  explicit StepBuilder(Reading& reading)
      : reading_(reading), reader_(reading.reader), graph_(reader_.graph), program_(reading.program) {
    const auto& iterations = reader_.window.iterations;
    iteration_ = std::partition_point(iterations.begin(), iterations.end(), [&](const Stretch& iteration) {
      return iteration.issue.start < program_.stretch.issue.start;
    });
  }

  void build(std::span<const Source> sources) {
    std::vector<OpId> ops;
    for (const auto& [call, lone] : sources) {
      const auto issued = call == kNone ? std::span<const OpId>(&lone, 1) : graph_.order.ops_of(call);
      ops.insert(ops.end(), issued.begin(), issued.end());
    }
    std::sort(ops.begin(), ops.end());
    program_.works.reserve(ops.size());
    for (const OpId op : ops) program_.works.push_back({.op = op});
    program_.operations = program_.works.size();
    program_.steps.reserve(2 * sources.size() + ops.size());

    for (const auto& [call, lone] : sources) call == kNone ? add_issue({}, lone) : add_call(call);
    for (const auto& [thread, last] : std::map(last_of_thread_))
      append({.kind = StepKind::HostWork, .caller = program_.steps[last].caller, .thread = thread});
  }

 private:
  LocalStreamId local(StreamId stream) {
    if (stream == kNone) return kNone;
    const auto [row, fresh] = streams_.try_emplace(stream, program_.streams.end_id());
    const model::Stream& known = graph_.process.streams[stream];
    if (fresh) {
      program_.streams.push_back({stream, "", known.device, known.context, known.kind, known.priority.value_or(0),
                                  known.whole_context(), partition_of(graph_.process, stream)});
      // PyTorch's streams are all non-blocking, so its default stream orders nothing.
      program_.links_missing |=
          known.kind == model::StreamKind::Unknown && graph_.process.identity.source != model::Source::Kineto;
    }
    return row->second;
  }

  StepId append(Step step) {
    const StepId id = program_.steps.end_id();
    if (step.thread != kNone) step.previous = std::exchange(last_of_thread_[step.thread], id);
    if (step.previous != kNone) program_.steps[step.previous].next = id;
    if (id == StepId(0)) {
      program_.first = id;
    } else {
      step.earlier = id - 1;
      program_.steps[id - 1].later = id;
    }
    return program_.steps.add(step);
  }

  void add_issue(Step step, OpId op) {
    auto& works = program_.works;
    const auto work = std::partition_point(works.begin(), works.end(), [&](const GpuWork& row) { return row.op < op; });
    work->stream = step.graph == InGraph::Chain ? step.stream : local(graph_.ops.stream[op]);
    if (step.graph == InGraph::No) step.stream = work->stream;
    step.kind = StepKind::Issue;
    step.work = WorkId(work - works.begin());
    work->step = append(step);
  }

  InGraph graph_form(std::span<const OpId> nodes) const {
    if (nodes.empty() || (graph_.ops.flags[nodes.front()] & model::kFromGraph) == 0) return InGraph::No;
    for (std::size_t at = 1; at < nodes.size(); ++at) {
      const auto edges = graph_.dependencies.before(nodes[at]);
      if (edges.size() != 1 || edges.front().from != nodes[at - 1]) return InGraph::Branching;
    }
    return InGraph::Chain;
  }

  /// Frameworks and libraries make a blocking copy out of an asynchronous one and a sync.
  bool follows_own_copy(CallId call) const {
    const CallId previous = graph_.order.previous_call[call];
    if (reading_.step_of(previous) == kNone || !reader_.callers.same_statement(previous, call)) return false;
    const auto is = [&](CallId some, ApiKind kind) { return graph_.process.api_kind(some) == kind; };
    if (is(call, ApiKind::StreamSync) && is(previous, ApiKind::EventRecord))
      return program_.statement_begin(reading_.step_of(previous)) != reading_.step_of(previous);
    const CallId next = call + 1;
    const bool ends_in_sync =
        is(call, ApiKind::StreamSync) ||
        (is(call, ApiKind::EventRecord) && next < graph_.calls.end_id() && graph_.order.previous_call[next] == call &&
         is(next, ApiKind::StreamSync) && reader_.callers.same_statement(call, next));
    const OpId copy = graph_.order.op_of(previous);
    return ends_in_sync && is(previous, ApiKind::CopyAsync) && copy != kNone &&
           (graph_.calls.stream[call] == kNone || graph_.calls.stream[call] == graph_.ops.stream[copy]);
  }

  void add_call(CallId call) {
    const auto issued = graph_.order.ops_of(call);
    Step step{.kind = follows_own_copy(call) ? StepKind::Glue : StepKind::HostWork,
              .caller = reader_.callers.of(call, graph_.order.op_of(call)),
              .call = call,
              .thread = graph_.calls.thread[call],
              .site = reader_.callers.site_of(call, graph_.order.op_of(call))};
    for (; iteration_ != reader_.window.iterations.end() && iteration_->issue.start <= graph_.calls.start[call];
         ++iteration_)
      step.opens_iteration = true;
    append(step);

    step.opens_iteration = false;
    step.graph = graph_form(issued);
    const StreamId named = graph_.calls.stream[call];
    step.stream = local(named != kNone || issued.empty() ? named : graph_.ops.stream[issued.front()]);
    for (const OpId op : issued) add_issue(step, op);
    if (issued.empty()) {
      step.kind = step_kind(graph_, call);
      step.record = reading_.step_of(graph_.calls.record[call]);
      step.found_done = step.kind == StepKind::Other && is_query(graph_.process.api_kind(call)) &&
                        (graph_.calls.flags[call] & (model::kNotReady | model::kCaptured)) == 0;
      step.marks_stream = step.kind != StepKind::Callback && acts_without_operation(graph_.process, call);
      const bool unlinked = step.kind == StepKind::Wait && graph_.calls.record[call] == kNone;
      program_.links_missing |= unlinked || (step.kind == StepKind::Callback && step.stream == kNone);
      if (step.kind == StepKind::Callback && step.stream != kNone)
        step.work = program_.works.add({.step = program_.steps.end_id(), .stream = step.stream});
      append(step);
    }
    const StepId last = program_.steps.end_id() - 1;
    reading_.returns[call] = last;
    program_.steps[last].need = reader_.needs[call];
    program_.steps[last].only_paces = reader_.needs[call] == Need::LastOfIteration && reader_.pacing[call];
    if (graph_.host.blocks[call] == Blocks::OnContext && issued.empty()) choose_context(last);
  }

  /// A device sync is for the context that it was seen to wait for.
  void choose_context(StepId id) {
    Step& step = program_.steps[id];
    const auto& streams = graph_.process.streams;
    const StreamId named = graph_.calls.stream[step.call];
    const OpId blocker = graph_.host.blocker[step.call];
    const StreamId awaited = blocker == kNone ? named : graph_.ops.stream[blocker];
    step.green_only = step.kind == StepKind::Sync && named != kNone && streams[named].parent != kNone &&
                      streams[named].context == streams[awaited].context;
    if (!step.marks_stream) step.stream = local(awaited);
  }

  Reading& reading_;
  const ProgramReader& reader_;
  const Graph& graph_;
  Program& program_;
  std::vector<Stretch>::const_iterator iteration_;
  std::map<ThreadId, StepId> last_of_thread_;
  std::unordered_map<StreamId, LocalStreamId> streams_;
};

}  // namespace

void add_steps(Reading& reading, std::span<const Source> sources) { StepBuilder(reading).build(sources); }

}  // namespace whywait::analysis
