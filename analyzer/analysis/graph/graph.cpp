#include "analyzer/analysis/graph/graph.hpp"

#include "analyzer/analysis/graph/blame.hpp"

namespace whywait::analysis {
namespace {

constexpr Index kCallsToNextIssue = 256;

}  // namespace

Graph::Graph(const model::Process& source)
    : process(source),
      ops(source.ops),
      calls(source.calls),
      order(source),
      dependencies(source, order),
      host(source, order, dependencies),
      handoffs(source, order),
      geometry(source),
      dispatch_limit(find_dispatch_limit(source, order)),
      waits(blame_waits(*this)) {}

Edge Graph::binding_edge(OpId op) const {
  for (const Edge& edge : dependencies.before(op)) {
    if (edge.from == waits[op].dependency && edge.kind != EdgeKind::Assumed) return edge;
  }
  return {waits[op].dependency, kNone, EdgeKind::Inferred};
}

SeenWait blocked_in(const Graph& graph, CallId call) {
  SeenWait seen{{graph.calls.start[call], graph.calls.end[call]},
                kNone,
                graph.stood_still(call) ? graph.host.blocker[call] : kNone,
                call};
  for (CallId next = call + 1; next < graph.calls.end_id() && next - call < kCallsToNextIssue && seen.waiter == kNone;
       ++next) {
    if (graph.calls.thread[next] == graph.calls.thread[call]) seen.waiter = graph.order.op_of(next);
  }
  return seen;
}

}  // namespace whywait::analysis
