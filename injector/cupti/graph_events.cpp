#include "injector/cupti/graph_events.hpp"

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "injector/cupti/driver.hpp"
#include "injector/cupti/ordering.hpp"
#include "injector/host/guest.hpp"

namespace whywait::injector {
namespace {

using EventSet = std::set<CUevent>;

struct GraphEvents {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, EventSet> by_executable;
};

std::atomic<bool> any_graph_records{false};  // Most programs' launches need not take the lock.

void collect_events(CUgraph graph, EventSet& events) {
  std::size_t count = 0;
  if (!driver().graph_nodes(graph, nullptr, &count) || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (!driver().graph_nodes(graph, nodes.data(), &count)) return;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    driver().node_type(node, &type);
    if (CUevent event{}; type == CU_GRAPH_NODE_TYPE_EVENT_RECORD && driver().recorded_event(node, &event))
      events.insert(event);
    // The body of a conditional node cannot hold events.
    if (CUgraph child{}; type == CU_GRAPH_NODE_TYPE_GRAPH && driver().child_graph(node, &child))
      collect_events(child, events);
  }
}

/// From a CUgraphNodeParams, which headers before 12.2 lack: the type, and from the third word on that type's struct.
void collect_node_events(Parameters node, EventSet& events) {
  const auto type = node.as<CUgraphNodeType>(0);
  if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) events.insert(node.as<CUevent>(2));
  if (type == CU_GRAPH_NODE_TYPE_GRAPH) collect_events(node.as<CUgraph>(2), events);
}

}  // namespace

void note_graph_events(const Api& api, Parameters call) {
  EventSet events;
  switch (api.graph_source) {
    case GraphSource::None: return;
    case GraphSource::Graph: collect_events(call.as<CUgraph>(1), events); break;
    case GraphSource::ChildGraph: collect_events(call.as<CUgraph>(2), events); break;
    case GraphSource::Event: events.insert(call.as<CUevent>(2)); break;
    case GraphSource::NodeParameters:
      if (call[2] != 0) collect_node_events(Parameters(call.as<const void*>(2)), events);
      break;
  }
  if (events.empty() && !any_graph_records) return;
  const std::uint64_t executable = api.role == Role::Instantiate ? call.result(0) : call[0];
  auto& graphs = immortal<GraphEvents>();
  const std::lock_guard lock(graphs.mutex);
  if (api.graph_source == GraphSource::Graph) graphs.by_executable.erase(executable);
  if (!events.empty()) graphs.by_executable[executable].merge(events);
  any_graph_records = !graphs.by_executable.empty();
}

void forget_events_of_graph(std::uint64_t executable) {
  if (!any_graph_records) return;
  auto& graphs = immortal<GraphEvents>();
  const std::lock_guard lock(graphs.mutex);
  const auto found = graphs.by_executable.find(executable);
  if (found == graphs.by_executable.end()) return;
  for (CUevent event : found->second) forget_record(event);
}

void forget_events_of_all_graphs() {
  auto& graphs = immortal<GraphEvents>();
  const std::lock_guard lock(graphs.mutex);
  for (const auto& [executable, events] : graphs.by_executable) {
    for (CUevent event : events) forget_record(event);
  }
}

}  // namespace whywait::injector
