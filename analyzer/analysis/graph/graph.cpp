#include "analyzer/analysis/graph/graph.hpp"

#include "analyzer/analysis/graph/blame.hpp"

namespace whywait::analysis {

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

Edge Graph::binding_edge(Index op) const {
  for (const Edge& edge : dependencies.before(op)) {
    if (edge.from == waits[op].dependency && edge.kind != EdgeKind::Assumed) return edge;
  }
  return {waits[op].dependency, kNone, EdgeKind::Inferred};
}

}  // namespace whywait::analysis
