// launch_overhead: one graph launch in place of a run of short kernels.
#include <algorithm>

#include "analyzer/analysis/fixes/beyond_sample.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/repetition.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;
using Run = std::vector<StepId>;  // Every step, from a call on.

constexpr double kTwice = 1.9;  // Allowing for the weights of a sample.

/// PyTorch's backward pass runs on a thread of its own, while its user's thread waits, and is captured with it.
ThreadId driving_thread(const Step& step) {
  return step.caller.dialect == model::Dialect::PyTorch ? kNone : step.thread;
}

bool capturable(const Graph& graph, const Program& program, StepId id) {
  const Step& step = program.steps[id];
  if (step.waits() || step.delay != Delay::None ||
      (step.work != kNone && program.work_of(id)->route == Route::InChunks))
    return false;
  if (step.kind == StepKind::HostWork) return step.cost == 0 || call_work(step.cost, step.caller) > 0;
  if (step.graph != InGraph::No || is_communication(step.caller.library) || step.call == kNone) return false;
  const ApiKind api = graph.process.api_kind(step.call);
  switch (step.kind) {
    case StepKind::Issue:
      // A framework's upload brings the step's input, from another place each time.
      if (is_python(step.caller.dialect) && program.work_of(id)->kind == model::OpKind::H2D) return false;
      return !program.work_of(id)->pageable() && !program.blocks(id) && api != ApiKind::Copy &&
             graph.host.cause[step.call] != Cause::ModuleLoad;
    case StepKind::Allocate:
    case StepKind::Free: return is_pool_call(api);
    // An empty memset leaves no operation, and a framework's allocator asks after no event during a capture.
    case StepKind::Other:
      return api == ApiKind::Memset || (api == ApiKind::EventQuery && is_python(step.caller.dialect));
    case StepKind::Sync: return step.dropped;
    default:
      return step.kind == StepKind::Record || step.kind == StepKind::Wait || step.kind == StepKind::Removed ||
             step.kind == StepKind::Glue;
  }
}

/// Cuts the run back to its first and last kernel's statements. The user cannot begin or end a capture inside a call
/// that also does what cannot be captured, such as `outside`, the steps that ended the runs around it.
std::span<const StepId> trimmed(const Graph& graph, const Program& program, const Run& run,
                                std::array<StepId, 2> outside) {
  const auto usable = [&](StepId id, StepId edge) {
    const Step& step = program.steps[id];
    const bool shares_call = edge != kNone && program.steps[edge].kind != StepKind::HostWork &&
                             program.steps[edge].site == step.site && graph.calls.stack[step.call] != kNone &&
                             !step.caller.is_direct();
    return (step.kind == StepKind::Issue || step.kind == StepKind::Record || step.kind == StepKind::Wait) &&
           !shares_call;
  };
  const auto first = std::find_if(run.begin(), run.end(), [&](StepId id) { return usable(id, outside[0]); });
  const auto last = std::find_if(run.rbegin(), run.rend(), [&](StepId id) { return usable(id, outside[1]); }).base();
  return first < last ? std::span<const StepId>(first, last) : std::span<const StepId>();
}

/// The pieces of a run between the events that cross its ends: a capture can neither wait for one from outside nor
/// record one for use outside.
std::vector<Run> self_contained(const Program& program, const std::multimap<StepId, StepId>& waits, Run whole) {
  std::vector<Run> pieces, open{std::move(whole)};
  while (!open.empty()) {
    const Run run = std::move(open.back());
    open.pop_back();
    std::set<StepId> inside;
    std::copy_if(run.begin(), run.end(), std::inserter(inside, inside.end()), [&](StepId id) {
      return program.steps[id].kind == StepKind::Record || program.steps[id].kind == StepKind::Wait;
    });
    const auto crosses = [&](StepId id) {
      if (program.steps[id].kind == StepKind::Wait) return !inside.contains(program.steps[id].record);
      const auto [first, last] = waits.equal_range(id);
      return std::any_of(first, last, [&](const auto& wait) { return !inside.contains(wait.second); });
    };
    if (std::none_of(run.begin(), run.end(), crosses)) {
      pieces.push_back(run);
      continue;
    }
    open.emplace_back();
    for (const StepId id : run) crosses(id) ? void(open.emplace_back()) : open.back().push_back(id);
  }
  return pieces;
}

bool launches_kernel(const Program& program, StepId id) {
  return program.steps[id].kind == StepKind::Issue && is_kernel(program.work_of(id)->kind);
}

bool changes(const Program& program, std::span<const StepId> steps) {
  return std::any_of(steps.begin(), steps.end(),
                     [&](StepId id) { return program.steps[id].work != kNone && program.work_of(id)->changes; });
}

void add_capture(Proposal& out, PartKey key, std::span<const StepId> steps) {
  const Program& program = out.program;
  std::vector<StepId> kernels;
  std::copy_if(steps.begin(), steps.end(), std::back_inserter(kernels),
               [&](StepId id) { return launches_kernel(program, id); });
  if (kernels.size() < kFewestKernelsToCapture) return;
  const CallId first = program.steps[kernels.front()].call, last = program.steps[kernels.back()].call;
  const SeenWait seen{{out.graph.calls.start[first], out.graph.calls.end[last]},
                      program.work_of(kernels.back())->op,
                      program.work_of(kernels.front())->op,
                      first};
  out.add(key, kernels, seen, [&](Edit& edit) { edit.capture(steps); });
}

/// Each run of calls that never wait, and that are the same in every iteration.
void capture_runs(Proposal& out) {
  const Program& program = out.program;
  struct Open {
    Run run;
    StepId stopper = kNone;
    std::size_t kernels = 0;
    bool has_iteration = false;
  };
  std::multimap<StepId, StepId> waits;  // By their event's record.
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.record != kNone && (step.kind == StepKind::Wait || step.awaits == Awaits::Event))
      waits.emplace(step.record, id);
  }
  const auto close = [&](Open& open, StepId stopper) {
    for (const Run& piece : self_contained(program, waits, std::move(open.run))) {
      const auto steps = trimmed(out.graph, program, piece, {open.stopper, stopper});
      if (!changes(program, steps)) add_capture(out, signature_of(out.graph, program, steps), steps);
    }
    open = {.stopper = stopper};
  };
  std::map<ThreadId, Open> threads;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.thread == kNone || step.call == kNone) continue;
    Open& open = threads[driving_thread(step)];
    // A loop that never waits is cut where its iterations begin.
    // One that does may end on the result, so no graph runs on into its next iteration.
    const bool follows_wait = open.stopper != kNone && program.steps[open.stopper].waits();
    if (step.opens_iteration && follows_wait) close(open, kNone);
    if (step.opens_iteration && open.has_iteration && open.kernels >= kFewestKernelsToCapture) close(open, kNone);
    open.has_iteration |= step.opens_iteration;
    if (!capturable(out.graph, program, id)) {
      close(open, id);
      continue;
    }
    open.run.push_back(id);
    open.kernels += step.kind == StepKind::Issue;
  }
  for (auto& [thread, open] : threads) close(open, kNone);
}

/// Each whole iteration that has something in the way. It is never offered: it shows what that costs, and what it is.
void capture_iterations(Proposal& out) {
  const Program& program = out.program;
  const auto close = [&](Run run) {
    const auto is_kernel_step = [&](StepId id) { return launches_kernel(program, id); };
    run.erase(std::find_if(run.rbegin(), run.rend(), is_kernel_step).base(), run.end());
    run.erase(run.begin(), std::find_if(run.begin(), run.end(), is_kernel_step));
    const auto waits = [&](StepId id) { return program.steps[id].waits(); };
    const auto in_graph = [&](StepId id) { return program.steps[id].graph != InGraph::No; };
    if ((changes(program, run) || std::any_of(run.begin(), run.end(), waits)) &&
        std::none_of(run.begin(), run.end(), in_graph))
      add_capture(out, 0, run);
  };
  std::map<ThreadId, Run> runs;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.thread == kNone || step.call == kNone) continue;
    Run& run = runs[driving_thread(step)];
    if (step.opens_iteration) close(std::exchange(run, {}));
    if (!is_communication(step.caller.library)) run.push_back(id);
  }
  for (auto& [thread, run] : runs) close(std::move(run));
}

Advice advise_graph(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const SeenWait worst = whole_run(evidence, parts.front());
  std::vector<Time> durations;
  for (const CallId call : IdRange<CallId>{worst.call, graph.ops.call[worst.waiter] + 1}) {
    for (const OpId op : graph.order.ops_of(call)) durations.push_back(graph.ops.duration(op));
  }
  const double each = share_of(worst.when.length(), durations.size());
  const auto typical = static_cast<double>(median(durations));
  return {parts.size() == 1 ? "Capture these launches in a CUDA graph"
                            : format("Capture these launches in {} CUDA graphs", parts.size()),
          format("From {} on, {} are issued in a row at up to {} each, and the typical one runs for {}.{}",
                 describe_op(graph.process, worst.blocker), count_text(durations.size(), "operation"),
                 duration_text(each), duration_text(typical),
                 typical < each ? " The GPU finishes it before the next arrives, so more streams cannot help." : "")};
}

}  // namespace

void propose_graph(const Evidence& evidence, std::vector<Fix>& fixes) {
  double issuing = 0, whole = 0;
  for (const Program& program : evidence.programs) {
    whole += program.weight * static_cast<double>(program.stretch.span.length());
    for (const Step& step : program.steps) {
      if (step.kind == StepKind::Issue && step.previous != kNone && step.graph == InGraph::No)
        issuing += program.weight * (step.cost + call_work(program.steps[step.previous].cost, step.caller));
    }
  }
  if (issuing < kBusyIssuing * whole) return;
  const bool once = is_one_step(evidence.graph, evidence.window);
  const auto advise = [=](auto parts) {
    Advice advice = advise_graph(evidence, parts);
    advice.assumes = "The host code between these calls only issues them, since it will run once.";
    if (once) advice.assumes += " The program repeats this step with the same shapes; the trace shows it only once.";
    return advice;
  };
  // Building a graph costs more than its launches do, so it has to be launched again and again.
  const double launches = once ? 0 : kTwice;
  fixes.push_back({Cause::LaunchOverhead, "capture_graph", capture_runs, advise, kMostGraphs, launches, true});
  fixes.push_back({Cause::LaunchOverhead, "capture_graph", capture_iterations, advise, 1, 0, true});
}

}  // namespace whywait::analysis
