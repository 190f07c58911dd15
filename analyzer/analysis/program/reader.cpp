#include "analyzer/analysis/program/chores.hpp"
#include "analyzer/analysis/program/needs.hpp"
#include "analyzer/analysis/program/pacing.hpp"
#include "analyzer/analysis/program/reading.hpp"
#include "analyzer/analysis/program/unseen_links.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

constexpr Index kLagSamples = 8192;

/// A window may end between a framework's copy and its own wait for it, and would then show a call that nobody wrote.
void finish_statement(const ProgramReader& reader, std::vector<Source>& sources) {
  using model::ApiKind;
  const Graph& graph = reader.graph;
  const CallId copy = sources.empty() ? kNone : sources.back().call;
  if (copy == kNone || graph.process.api_kind(copy) != ApiKind::CopyAsync) return;
  CallId next = copy + 1;
  for (const ApiKind kind : {ApiKind::EventRecord, ApiKind::StreamSync}) {
    if (next < graph.calls.end_id() && graph.process.api_kind(next) == kind &&
        graph.order.previous_call[next] == next - 1 && reader.callers.same_statement(copy, next))
      sources.push_back({.call = std::exchange(next, next + 1)});
  }
}

/// Notes where the rules and the recording disagree, so that the unedited program replays as it ran.
void reconcile(Reading& reading) {
  const Graph& graph = reading.reader.graph;
  const Program& program = reading.program;
  Observations& observed = reading.observed;
  const auto by_target = [](const Ordering& a, const Ordering& b) { return a.to < b.to; };
  std::stable_sort(observed.orderings.begin(), observed.orderings.end(), by_target);
  const Orderings derived = derive_orderings(program);
  const UnseenLinks unseen(program, derived);
  for (const Ordering& ordering : derived.all) {
    if (!from_work(ordering.rule) || ordering.rule == Rule::Stream || ordering.from == ordering.to) continue;
    const StepId source = unseen.look_through(ordering).from;
    const OpId from = source == kNone ? kNone : program.work_of(source)->op;
    const OpId to = to_work(ordering.rule) ? program.work_of(ordering.to)->op : kNone;
    if (from == kNone || (to_work(ordering.rule) && to == kNone)) continue;
    const Time reached =
        to_work(ordering.rule) ? graph.ops.start[to] : graph.calls.end[program.steps[ordering.to].call];
    if (from_start(ordering.rule) ? graph.ops.start[from] > reached : graph.ops.end[from] > reached + kClockSlack)
      observed.contradicted.emplace_back(ordering.from, ordering.to);
  }
  std::sort(observed.contradicted.begin(), observed.contradicted.end());

  const auto add_if_missing = [&](OpId op, StepId to, Rule rule, StepId via = kNone) {
    const StepId from = program.step_of(op);
    const auto into = derived.into(to);
    const auto is_it = [&](const Ordering& known) {
      return known.from == from && known.rule != Rule::Noticed && !from_start(known.rule) &&
             to_work(known.rule) == to_work(rule);
    };
    if (from != kNone && from != to && std::none_of(into.begin(), into.end(), is_it))
      observed.orderings.push_back({from, to, via, rule});
  };
  for (const StepId id : program.steps.ids()) {
    const Step& step = program.steps[id];
    if (step.kind == StepKind::Issue) {
      // A wait at a barrier that is no operation lapses with that barrier.
      const Edge edge = graph.binding_edge(program.work_of(id)->op);
      const StepId barrier = edge.kind == EdgeKind::DefaultStream ? reading.step_of(edge.via) : kNone;
      add_if_missing(edge.from, id, Rule::Seen, barrier);
    }
    if (step.awaits != Awaits::Nothing && graph.stood_still(step.call))
      add_if_missing(graph.host.blocker[step.call], id, step.incidental ? Rule::Stall : Rule::Sync);
  }
  std::stable_sort(observed.orderings.begin(), observed.orderings.end(), by_target);
}

}  // namespace

Lags usual_lags(const Graph& graph, Time until) {
  std::vector<double> issue, same_stream, cross_stream, wake, cost;
  const Index stride = graph.ops.size() / kLagSamples + 1;
  for (OpId op{0}; op < graph.ops.end_id() && graph.ops.start[op] < until; op = op + stride) {
    const Wait& wait = graph.waits[op];
    const CallId call = graph.ops.call[op];
    if (call != kNone && graph.host.blocks[call] == Blocks::Never)
      cost.push_back(static_cast<double>(graph.host.usual_cost[graph.calls.api[call]]));
    if (wait.released != wait.ready || wait.rest != Cause::Dispatch) continue;
    auto& lags = wait.dependency == kNone                                    ? issue
                 : graph.ops.stream[wait.dependency] == graph.ops.stream[op] ? same_stream
                                                                             : cross_stream;
    lags.push_back(static_cast<double>(graph.ops.start[op] - wait.ready));
  }
  const CallId end = first_call_from(graph.process, until);
  for (CallId call{0}; call < end && wake.size() < kLagSamples; ++call) {
    if (!is_sync(graph.process.api_kind(call)) || !graph.stood_still(call)) continue;
    wake.push_back(
        static_cast<double>(std::max<Time>(0, graph.calls.end[call] - graph.ops.end[graph.host.blocker[call]])));
  }
  // Where a trace has no example, these are what an H100 takes.
  return {.issue = median(std::move(issue), 3000.0),
          .same_stream = quantile(std::move(same_stream), 0.25, 1500.0),
          .cross_stream = median(std::move(cross_stream), 5000.0),
          .wake = std::min(median(std::move(wake), 5000.0), 20'000.0),
          .call = median(std::move(cost), 4000.0)};
}

ProgramReader::ProgramReader(const Graph& source, const Window& chosen)
    : graph(source),
      window(chosen),
      callers(source.process),
      needs(find_needs(source, chosen)),
      pacing(find_pacing_syncs(source, chosen)),
      repetition(source, chosen),
      arguments(source, chosen, callers),
      redundancies(source, callers),
      interference(source, chosen),
      lags(usual_lags(source)),
      starved(is_starved(source, chosen)) {}

Program ProgramReader::read(const SampledStretch& sampled, Outlook outlook) const {
  const auto observed = std::make_shared<Observations>();
  Program program{.hardware = &graph.hardware,
                  .stretch = sampled.stretch,
                  .weight = sampled.weight,
                  .outlook = outlook,
                  .lags = lags,
                  .contexts = count_contexts(graph.process),
                  .observed = observed};
  Reading reading{*this, program, *observed};
  std::vector<Source> sources = list_sources(graph, callers, sampled.stretch);
  finish_statement(*this, sources);
  add_steps(reading, sources);
  time_steps(reading);
  time_works(reading);
  program.chores = std::make_shared<const std::vector<Chore>>(find_chores(graph, program));
  if (starved) program.least_length = static_cast<double>(sampled.stretch.span.length());
  for (GpuWork& work : program.works) {
    arguments.describe(work);
    interference.describe(work);
    work.redundancy = redundancies.of(work);
  }
  reconcile(reading);
  note_needed_work(program, derive_orderings(program));
  return program;
}

}  // namespace whywait::analysis
