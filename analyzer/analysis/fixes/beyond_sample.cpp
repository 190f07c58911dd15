#include "analyzer/analysis/fixes/beyond_sample.hpp"

namespace whywait::analysis {
namespace {

/// The issue of the steady stretch that holds the moment.
Interval steady_issue_at(const Window& window, Time moment) {
  const auto found = std::partition_point(window.steady.begin(), window.steady.end(),
                                          [&](const Stretch& stretch) { return stretch.issue.end <= moment; });
  return found == window.steady.end() ? Interval{moment, moment} : found->issue;
}

}  // namespace

SeenWait whole_run(const Evidence& evidence, const Part& part) {
  const Graph& graph = evidence.graph;
  SeenWait run = part.worst;
  const CallId first = graph.ops.call[run.blocker], last = graph.ops.call[run.waiter];
  if (first == kNone || last == kNone) return run;
  const auto place = [&](CallId call) { return std::pair(graph.calls.thread[call], site_key(graph.process, call)); };
  std::set<std::pair<ThreadId, std::uint64_t>> places;
  std::set<ThreadId> threads;
  for (const CallId call : IdRange<CallId>{first, last + 1}) {
    places.insert(place(call));
    if (graph.order.op_of(call) != kNone) threads.insert(graph.calls.thread[call]);
  }
  const Interval sampled = part.worst_in.issue;
  const auto extend = [&](auto calls, OpId& edge) {
    for (const CallId call : calls) {
      if (!threads.contains(graph.calls.thread[call])) continue;
      const OpId op = graph.order.op_of(call);
      const bool in_sample = sampled.start <= graph.calls.start[call] && graph.calls.start[call] < sampled.end;
      // Where the program goes on past the run, the fix had a reason to end it.
      if (!places.contains(place(call)) || (op != kNone && in_sample)) return;
      if (op != kNone) edge = op;
    }
  };
  const CallId begin = first_call_from(graph.process, steady_issue_at(evidence.window, graph.calls.start[first]).start);
  const CallId end = first_call_from(graph.process, steady_issue_at(evidence.window, graph.calls.start[last]).end);
  extend(IdRange<CallId>{begin, first}.reversed(), run.blocker);
  extend(IdRange<CallId>{last + 1, end}, run.waiter);
  run.call = graph.ops.call[run.blocker];
  run.when = {graph.calls.start[run.call], graph.calls.end[graph.ops.call[run.waiter]]};
  return run;
}

std::size_t count_unsampled_streams(const Evidence& evidence, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const auto likeness = [&](CallId call, OpId op) {
    return std::pair(site_key(graph.process, call), graph.ops.name[op]);
  };
  std::set<std::pair<std::uint64_t, model::StringId>> wanted;
  for (const Part& part : parts) {
    for (const auto& [key, site] : part.sites) {
      if (const OpId op = graph.order.op_of(site.call); op != kNone) wanted.insert(likeness(site.call, op));
    }
  }
  Table<StreamId, bool> seen(graph.process.streams.size());
  for (const Program& program : evidence.programs) {
    for (const LocalStream& stream : program.streams) seen[stream.recorded] = true;
  }
  std::size_t count = 0;
  for (const Stretch& stretch : evidence.window.steady) {
    for (const CallId call : calls_in(graph.process, stretch.issue)) {
      const OpId op = graph.order.op_of(call);
      if (op == kNone || seen[graph.ops.stream[op]] || !wanted.contains(likeness(call, op))) continue;
      seen[graph.ops.stream[op]] = true;
      ++count;
    }
  }
  return count;
}

std::map<std::uint64_t, double> site_corrections(const Graph& graph, const Window& window,
                                                 const std::vector<Program>& programs) {
  std::map<std::uint64_t, double> sampled, factors;
  for (const Program& program : programs) {
    for (const CallId call : calls_in(graph.process, program.stretch.issue))
      sampled[site_key(graph.process, call)] += std::max(1.0, program.weight);
  }
  for (const Stretch& stretch : window.steady) {
    for (const CallId call : calls_in(graph.process, stretch.issue)) ++factors[site_key(graph.process, call)];
  }
  for (auto& [site, factor] : factors) factor = sampled.contains(site) ? factor / sampled[site] : 1;
  return factors;
}

}  // namespace whywait::analysis
