#include "analyzer/analysis/graph/graph.hpp"

#include "analyzer/analysis/graph/blame.hpp"
#include "analyzer/model/side_by_side.hpp"

namespace whywait::analysis {
namespace {

constexpr Index kCallsToNextIssue = 256;
constexpr Time kLoadAfterDrain = 200'000;        // Uploading the code, then releasing every queue that waited.
constexpr Time kBetweenNativeLaunches = 50'000;  // A library spends up to about this long on choosing a kernel.

bool runs_python(const model::Process& process) {
  return process.identity.source == model::Source::Kineto ||
         std::any_of(process.sites.begin(), process.sites.end(),
                     [](const model::Site& site) { return is_python(site.dialect); });
}

CallLinks link_calls(const model::Process& process) {
  Order order(process);
  std::optional<Dependencies> dependencies;
  std::optional<HostWaits> host;
  std::optional<Handoffs> handoffs;
  model::side_by_side(process.ops.size(),
                      {[&] { dependencies.emplace(process, order); }, [&] { host.emplace(process, order); },
                       [&] { handoffs.emplace(process, order); }});
  host->follow(process, order, *dependencies);
  return {std::move(order), std::move(*dependencies), std::move(*host), std::move(*handoffs)};
}

}  // namespace

Graph::Graph(const model::Process& source, const std::function<void(const Graph&)>& meanwhile)
    : CallLinks(link_calls(source)),
      process(source),
      ops(source.ops),
      calls(source.calls),
      profile(source, order, handoffs),
      unseen(source),
      faults(source),
      hardware(source),
      between_launches(runs_python(source) ? static_cast<Time>(kPythonCallWork) : kBetweenNativeLaunches),
      dispatch_limit(find_dispatch_limit(source, order)) {
  const auto blame = [&] { waits = blame_waits(*this); };
  meanwhile ? model::side_by_side(ops.size(), {[&] { meanwhile(*this); }, blame}) : blame();
}

const LateLoad* Graph::late_load_before(OpId op) const {
  const auto& loads = host.late_loads;
  const auto after =
      std::partition_point(loads.begin(), loads.end(), [&](const LateLoad& load) { return load.call <= ops.call[op]; });
  if (after == loads.begin() || ops.call[op] == kNone) return nullptr;
  const Time since = ops.start[op] - ops.end[(after - 1)->drained];
  return since >= 0 && since <= kLoadAfterDrain ? &*(after - 1) : nullptr;
}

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
