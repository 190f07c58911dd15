// shared_channel and copy_engine: keep ready work from queueing behind blocked work, by issue order or more queues.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kLongestReordering = 4'096;

/// The step's wait behind another stream's work in its queue; of no length if it had none.
SeenWait queued(const Graph& graph, const Program& program, StepId id) {
  if (program.steps[id].kind != StepKind::Issue || program.steps[id].call == kNone) return {};
  const OpId op = program.work_of(id)->op;
  const Wait& wait = graph.waits[op];
  const bool held = wait.held == Cause::SharedChannel && wait.holder != kNone;
  if (wait.ahead == kNone && !held) return {};
  return {{wait.ready, held ? wait.released : wait.at_head}, op, wait.ahead != kNone ? wait.ahead : wait.holder};
}

bool reorderable(const Program& program, StepId id) {
  const Step& step = program.steps[id];
  const bool linked = step.kind == StepKind::Issue ||
                      (!program.links_missing && (step.kind == StepKind::Record || step.kind == StepKind::Wait));
  const Step& lead_up = program.steps[step.previous];
  return linked && !step.waits() && step.graph == InGraph::No && step.stream != kNone && !step.inserted &&
         step.caller.library == model::Library::None && !program.on_legacy_stream(id) &&
         lead_up.kind == StepKind::HostWork && program.statement_end(id) == id;
}

/// Each stream's first operation, then each one's second. A record stays with the operation before it, and a wait
/// stays behind its record.
std::vector<StepId> by_depth(const Program& program, std::vector<StepId> run) {
  std::map<LocalStreamId, Index> reached;
  std::map<StepId, Index> depths;
  for (const StepId id : run) {
    const Step& step = program.steps[id];
    Index& depth = reached[step.stream];
    if (step.kind == StepKind::Issue) ++depth;
    if (step.kind == StepKind::Wait && depths.contains(step.record)) depth = std::max(depth, depths[step.record]);
    depths[id] = depth;
  }
  std::stable_sort(run.begin(), run.end(), [&](StepId a, StepId b) { return depths[a] < depths[b]; });
  return run;
}

void issue_breadth_first(Proposal& out) {
  const Program& program = out.program;
  const auto reorder = [&](std::vector<StepId> run) {
    SeenWait worst;
    for (const StepId id : run) {
      if (const SeenWait seen = queued(out.graph, program, id); seen.when.length() > worst.when.length()) worst = seen;
    }
    if (worst.waiter == kNone) return;
    const std::vector<StepId> order = by_depth(program, run);
    // What is in its place already is none of the user's concern.
    const auto first = std::mismatch(order.begin(), order.end(), run.begin()).first;
    const auto last = std::mismatch(order.rbegin(), order.rend(), run.rbegin()).first.base();
    if (first >= last) return;
    out.add(0, {first, last}, worst, [&](Edit& edit) { edit.reorder({first, last}); });
  };
  std::map<ThreadId, std::vector<StepId>> runs;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.thread == kNone) continue;
    std::vector<StepId>& run = runs[step.thread];
    const bool host_work = step.kind == StepKind::HostWork;
    // A pause ends the run, unless the same loop goes on after it.
    const auto comes_next = [&](StepId earlier) { return program.steps[earlier].site == step.site; };
    const bool continues =
        !host_work ? reorderable(program, id)
                   : step.next != kNone && (call_work(step.cost, step.caller) == step.cost ||
                                            (!step.opens_iteration && std::any_of(run.begin(), run.end(), comes_next)));
    if (!continues || run.size() == kLongestReordering) reorder(std::exchange(run, {}));
    if (continues && !host_work) run.push_back(id);
  }
}

void issue_ready_copy_first(Proposal& out) {
  const Program& program = out.program;
  for (const StepId id : program.in_order()) {
    const SeenWait seen = queued(out.graph, program, id);
    const StepId blocked = program.step_of(seen.blocker);
    // Only a copy just ahead: further off, the order of the whole is at fault.
    if (blocked == kNone || !is_transfer(program.work_of(id)->kind) || program.previous_issue(id) != blocked ||
        program.steps[id].graph != InGraph::No || program.steps[blocked].moved)
      continue;
    out.add(0, std::array{id, blocked}, seen, [&](Edit& edit) { edit.move_after(blocked, id); });
  }
}

void add_connections(Proposal& out, Connections more) {
  bool set = false;
  for (const StepId id : out.program.in_order()) {
    const SeenWait seen = queued(out.graph, out.program, id);
    if (seen.waiter == kNone || out.graph.ops.channel[seen.waiter] == kNone) continue;
    out.add(0, {&id, 1}, seen, [&](Edit& edit) {
      if (!std::exchange(set, true)) edit.set_connections(id, more);
    });
  }
}

Advice advise_queues(const Graph& graph, std::string headline, const char* assumes, const SeenWait& worst) {
  const model::Process& process = graph.process;
  const auto where = [&](OpId op) {
    const std::string source = source_label(process, graph.ops.call[op]);
    return format("{} ({}{}stream {})", op_name(process, op), source, source.empty() ? "" : ", ",
                  process.streams[graph.ops.stream[op]].id);
  };
  const QueueKind kind = queue_kind(graph.ops.kind[worst.waiter]);
  const int queues = graph.hardware.queues(process.device_of(worst.waiter), kind, graph.hardware.connections());
  const std::string mechanism =
      graph.ops.channel[worst.waiter] == kNone
          ? "The copy engine takes copies in issue order."
          : format("Their streams share a hardware queue, which runs in issue order: all streams' {} go through {}.",
                   kind == QueueKind::Compute  ? "kernels"
                   : kind == QueueKind::Upload ? "uploads"
                                               : "downloads",
                   count_text(queues, "queue"));
  return {std::move(headline),
          format("{} was ready but waited {} behind {}, which was issued earlier and was not ready. {}",
                 where(worst.waiter), duration_text(worst.when.length()), where(worst.blocker), mechanism),
          assumes};
}

}  // namespace

void propose_separate_queues(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  SeenWait worst;
  bool kernels = false, copies = false;
  for (const Program& program : evidence.programs) {
    for (const GpuWork& work : program.works) {
      const SeenWait seen = queued(graph, program, work.step);
      if (seen.when.length() > graph.dispatch_limit) (is_transfer(work.kind) ? copies : kernels) = true;
      if (seen.when.length() > worst.when.length()) worst = seen;
    }
  }
  if (worst.waiter == kNone) return;
  const auto add = [&](std::string_view kind, std::function<void(Proposal&)> edit, const std::string& headline,
                       const char* assumes) {
    fixes.push_back({graph.waits[worst.waiter].queued, kind, std::move(edit),
                     [=, &graph](auto parts) { return advise_queues(graph, headline, assumes, parts.front().worst); }});
  };
  const char* same_calls = "Each call keeps its arguments, and the host code that prepares it still runs before it.";
  add("separate_queues", issue_breadth_first, "Issue breadth-first", same_calls);
  add("separate_queues", issue_ready_copy_first, "Issue the copy that is ready first", same_calls);

  const Connections now = graph.hardware.connections();
  Connections more = now;
  const bool apart = graph.hardware.gpu(graph.process.device_of(worst.waiter)).has_copy_connections;
  if (kernels || !apart) more.all = Connections::kMost;
  if (copies && apart && now.copy.value_or(more.all) < Connections::kMost) more.copy = Connections::kMost;
  if (more.all == now.all && more.copy == now.copy) return;
  add(
      "more_connections", [more](Proposal& out) { add_connections(out, more); },
      more.all != now.all ? "Raise CUDA_DEVICE_MAX_CONNECTIONS" : "Raise CUDA_DEVICE_MAX_COPY_CONNECTIONS",
      now.all == 1 && more.all != now.all
          ? "Nothing has set the variable to 1 in order to have kernels start in issue order, as Megatron does."
          : "");
}

}  // namespace whywait::analysis
