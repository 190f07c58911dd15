// host_callback: the driver runs host functions on one thread, and their streams wait. Each only queues its task.
#include <algorithm>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

/// Only CUPTI 13.1 and later time a host function. Otherwise it ran between what came before it in its stream and what
/// came after.
struct HostFunction {
  StepId step = kNone;
  Interval between;
  OpId held = kNone;    // The next operation of its stream.
  StepId wait = kNone;  // Its thread's first wait that covers it.
  const model::HostFunctionRun* run = nullptr;
};

std::vector<HostFunction> find_host_functions(const Graph& graph, const Program& program) {
  std::vector<HostFunction> functions;
  Table<LocalStreamId, Time> drained(program.streams.size(), -model::kMaxTime);
  Table<LocalStreamId, std::vector<std::size_t>> unbounded(program.streams.size()), uncovered(program.streams.size());
  const auto bound = [&](LocalStreamId stream, Time end, OpId held) {
    for (const std::size_t at : std::exchange(unbounded[stream], {})) {
      functions[at].between.end = std::max(functions[at].between.start, end);
      functions[at].held = held;
    }
  };
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.stream == kNone || step.inserted) continue;
    if (step.kind == StepKind::Callback && graph.process.api_kind(step.call) == ApiKind::HostCallback) {
      const Time ready = std::max(drained[step.stream], graph.calls.end[step.call]);
      unbounded[step.stream].push_back(functions.size());
      uncovered[step.stream].push_back(functions.size());
      functions.push_back({id, {ready, ready}, kNone, kNone, graph.unseen.run_of(step.call)});
    } else if (step.kind == StepKind::Issue) {
      const OpId op = program.work_of(id)->op;
      const bool waited = graph.waits[op].rest == Cause::HostCallback;
      bound(step.stream, waited ? graph.ops.start[op] : -model::kMaxTime, op);
      drained[step.stream] = graph.ops.end[op];
    } else if (step.kind == StepKind::Sync && (step.awaits == Awaits::Stream || step.awaits == Awaits::Context)) {
      for (const LocalStreamId stream : program.streams.ids()) {
        if (step.awaits == Awaits::Stream && stream != step.stream) continue;
        bound(stream, graph.calls.end[step.call], kNone);
        for (const std::size_t at : std::exchange(uncovered[stream], {})) functions[at].wait = id;
      }
    }
  }
  for (HostFunction& function : functions) {
    if (function.run != nullptr) function.between.end = std::max(function.between.start, function.run->end);
  }
  return functions;
}

/// They run one at a time, so the time in which any is pending is the sum of theirs.
double mean_duration(const std::vector<HostFunction>& functions) {
  std::vector<Interval> pending;
  pending.reserve(functions.size());
  for (const HostFunction& function : functions)
    pending.push_back(function.run != nullptr ? Interval{function.run->start, function.run->end} : function.between);
  return share_of(static_cast<double>(IntervalSet(std::move(pending)).length()), static_cast<double>(functions.size()));
}

void hand_over(Proposal& out) {
  const Program& program = out.program;
  const std::vector<HostFunction> functions = find_host_functions(out.graph, program);
  const double each = mean_duration(functions);
  if (each < kShortestHostFunction) return;
  // One that comes before an upload and after no download is there, as a rule, to fill that upload's source.
  std::set<SiteKey> feeding;
  for (const HostFunction& function : functions) {
    if (function.held == kNone || out.graph.ops.kind[function.held] != model::OpKind::H2D) continue;
    const OpId before = out.graph.order.previous_in_stream[function.held];
    if (before == kNone || out.graph.ops.kind[before] != model::OpKind::D2H)
      feeding.insert(program.steps[function.step].site);
  }
  std::map<StepId, StepId> waits;
  for (const HostFunction& function : functions) {
    const Step& step = program.steps[function.step];
    if (feeding.contains(step.site)) continue;
    if (function.wait != kNone) waits[function.wait] = function.step;
    const double task = function.run != nullptr ? static_cast<double>(function.run->end - function.run->start) : each;
    out.add(function.step, {function.between, function.held, kNone, step.call},
            [&](Edit& edit) { edit.hand_over(function.step, task); });
  }
  for (const auto& [wait, function] : waits)
    out.add(program.steps[function].site, {}, {}, [&, id = wait](Edit& edit) { edit.await_workers(id); });
}

Advice advise_handing_over(const Graph& graph, std::span<const Part> parts) {
  const SeenWait& worst = parts.front().worst;
  return {
      "Take this work off the driver's callback thread",
      format("The function of {} held its stream for up to {}, with its wait for the others{}. The driver has one "
             "thread for all host functions, so "
             "those of other streams wait for it too.{}",
             describe_call(graph.process, worst.call), duration_text(worst.when.length()),
             worst.waiter == kNone ? "" : ", ahead of " + describe_op(graph.process, worst.waiter),
             other_sites(graph, parts)),
      format(
          "There is a free core for each stream's thread.{}",
          graph.unseen.run_of(worst.call) != nullptr ? "" : " A function's time is inferred from what waited for it.")};
}

}  // namespace

void propose_handing_over(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (!any_step(evidence,
                [](const Program& program, StepId id) { return program.steps[id].kind == StepKind::Callback; }))
    return;
  fixes.push_back({Cause::HostCallback, "offload_callbacks", hand_over,
                   [&graph = evidence.graph](auto parts) { return advise_handing_over(graph, parts); }});
}

}  // namespace whywait::analysis
