// default_stream: give each worker thread a stream, where all of them issue into the legacy default stream.
// Workers that run the same kernels at the same time, and each wait for their own, reach that stream in an order that
// changes from run to run, so they are unlikely to rely on it.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/window/stretches.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

std::set<ThreadId> find_workers(const Graph& graph, const Program& program) {
  struct Activity {
    std::set<model::StringId> kernels;
    std::vector<Interval> pending;  // From an issue until the wait that follows it returns.
    Time issued = kNoWork;
  };
  std::map<ThreadId, Activity> threads;
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.call == kNone) continue;
    Activity& thread = threads[step.thread];
    if (step.kind == StepKind::Issue && program.on_legacy_stream(id)) {
      if (is_kernel(program.work_of(id)->kind)) thread.kernels.insert(graph.ops.name[program.work_of(id)->op]);
      if (thread.issued == kNoWork) thread.issued = graph.calls.start[step.call];
    }
    if (step.awaits != Awaits::Nothing && thread.issued != kNoWork)
      thread.pending.push_back({std::exchange(thread.issued, kNoWork), graph.calls.end[step.call]});
  }
  std::map<std::set<model::StringId>, std::vector<std::pair<Interval, ThreadId>>> by_kernels;
  for (const auto& [thread, activity] : threads) {
    for (const Interval& when : activity.pending) by_kernels[activity.kernels].emplace_back(when, thread);
  }
  by_kernels.erase(std::set<model::StringId>{});
  std::set<ThreadId> workers;
  for (auto& [kernels, pending] : by_kernels) {
    std::sort(pending.begin(), pending.end(),
              [](const auto& a, const auto& b) { return a.first.start < b.first.start; });
    auto latest = pending.front();
    for (const auto& next : pending) {
      if (next.first.start < latest.first.end && next.second != latest.second)
        workers.insert({next.second, latest.second});
      if (next.first.end > latest.first.end) latest = next;
    }
  }
  return workers;
}

void split_by_thread(Proposal& out) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  const std::set<ThreadId> workers = find_workers(graph, program);
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (!workers.contains(step.thread) || !program.on_legacy_stream(id) || step.awaits == Awaits::Context) continue;
    SeenWait seen;
    if (step.kind == StepKind::Issue) {
      const OpId op = program.work_of(id)->op;
      const Wait& wait = graph.waits[op];
      const StepId blocker = program.step_of(wait.dependency);
      if (blocker != kNone && program.steps[blocker].thread != step.thread &&
          workers.contains(program.steps[blocker].thread))
        seen = {{wait.issued, wait.ready}, op, wait.dependency, step.call};
    }
    out.add(0, {&id, 1}, seen, [&](Edit& edit) { edit.move_to_thread_stream(id); });
  }
}

Advice advise_per_thread(const Graph& graph, const SeenWait& worst) {
  const model::Process& process = graph.process;
  const auto thread_of = [&](OpId op) { return process.threads[graph.calls.thread[graph.ops.call[op]]].id; };
  std::string diagnosis =
      "Threads that name no stream all share the legacy default stream, which runs one thing at a time";
  if (worst.waiter != kNone) {
    diagnosis += format(": {} of thread {} waited {} behind {} of thread {}", describe_op(process, worst.waiter),
                        thread_of(worst.waiter), duration_text(worst.when.length()),
                        describe_op(process, worst.blocker), thread_of(worst.blocker));
  }
  return {"Give each thread a stream of its own", diagnosis + "."};
}

}  // namespace

void propose_per_thread_streams(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (evidence.graph.process.traced_threads() < 2) return;
  fixes.push_back({Cause::DefaultStream, "per_thread_streams", split_by_thread,
                   [&graph = evidence.graph](auto parts) { return advise_per_thread(graph, parts.front().worst); }});
}

}  // namespace whywait::analysis
