#include "injector/cupti/graphs.hpp"

#include <unordered_set>

#include "injector/cupti/driver.hpp"
#include "injector/cupti/library.hpp"

namespace whywait::injector {
namespace {

constexpr int kConditionalNodeType = 13;  // Not in headers before 12.3.

std::uint64_t id_of_node(CUgraphNode node) {
  std::uint64_t id = 0;
  cupti().graph_node_id(node, &id);
  return id;
}

trace::NodeKind kind_of_node(CUgraphNode node) {
  using trace::NodeKind;
  CUgraphNodeType type{};
  if (!driver().node_type(node, &type)) return NodeKind::Other;
  switch (static_cast<int>(type)) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return NodeKind::Kernel;
    case CU_GRAPH_NODE_TYPE_MEMCPY: return NodeKind::Copy;
    case CU_GRAPH_NODE_TYPE_MEMSET: return NodeKind::Memset;
    case CU_GRAPH_NODE_TYPE_HOST: return NodeKind::Host;
    case CU_GRAPH_NODE_TYPE_GRAPH: return NodeKind::ChildGraph;
    case CU_GRAPH_NODE_TYPE_EMPTY: return NodeKind::Empty;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return NodeKind::EventWait;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return NodeKind::EventRecord;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return NodeKind::Alloc;
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return NodeKind::Free;
    case kConditionalNodeType: return NodeKind::Conditional;
    default: return NodeKind::Other;
  }
}

bool read_edges(CUgraph graph, std::vector<GraphEdge>& edges) {
  const auto get = [&](CUgraphNode* from, CUgraphNode* to, EdgeData* data, std::size_t* count) {
    return driver().graph_edges_with_data.address != nullptr
               ? driver().graph_edges_with_data(graph, from, to, data, count)
               : driver().graph_edges(graph, from, to, count);
  };
  std::size_t count = 0;
  if (!get(nullptr, nullptr, nullptr, &count)) return false;
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<EdgeData> data(count);
  if (count != 0 && !get(from.data(), to.data(), data.data(), &count)) return false;
  for (std::size_t at = 0; at < count; ++at) {
    edges.push_back({id_of_node(from[at]), id_of_node(to[at]), data[at].type != 0 || data[at].from_port != 0});
  }
  return true;
}

}  // namespace

Instantiation::Instantiation(CUgraph graph) { read(graph); }

// A child graph's node stands for that graph's end: its first nodes depend on the node's predecessors, and the node
// on its last ones.
Instantiation::Ends Instantiation::read(CUgraph graph) {
  std::size_t count = 0;
  std::vector<GraphEdge> edges;
  readable_ = readable_ && driver().graph_nodes(graph, nullptr, &count) && read_edges(graph, edges);
  std::vector<CUgraphNode> nodes(count);
  readable_ = readable_ && (count == 0 || driver().graph_nodes(graph, nodes.data(), &count));
  if (!readable_) return {};

  std::unordered_set<std::uint64_t> sources;
  std::unordered_set<std::uint64_t> targets;
  for (const GraphEdge& edge : edges) {
    sources.insert(edge.source);
    targets.insert(edge.target);
  }
  Ends ends;
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> entries;
  for (CUgraphNode node : nodes) {
    const std::uint64_t id = id_of_node(node);
    const trace::NodeKind kind = kind_of_node(node);
    nodes_.push_back({id, 0, kind});
    auto& entry = entries[id];
    if (CUgraph child = nullptr; kind == trace::NodeKind::ChildGraph && driver().child_graph(node, &child)) {
      const Ends inner = read(child);
      entry = inner.first;
      for (const std::uint64_t last : inner.last) edges_.push_back({last, id, false});
    }
    if (entry.empty()) entry = {id};
    if (!targets.contains(id)) ends.first.insert(ends.first.end(), entry.begin(), entry.end());
    if (!sources.contains(id)) ends.last.push_back(id);
  }
  for (const GraphEdge& edge : edges) {
    for (const std::uint64_t target : entries[edge.target]) edges_.push_back({edge.source, target, edge.programmatic});
  }
  return ends;
}

void Instantiation::note_clone(CUgraphNode original, CUgraphNode clone) {
  clones_[id_of_node(original)] = id_of_node(clone);
}

void Instantiation::finish() {
  const auto rename = [&](std::uint64_t& id) {
    const auto clone = clones_.find(id);
    readable_ = readable_ && clone != clones_.end();
    if (readable_) id = clone->second;
  };
  for (GraphNode& node : nodes_) {
    rename(node.id);
    node.graph = node.id >> 32;
  }
  for (GraphEdge& edge : edges_) {
    rename(edge.source);
    rename(edge.target);
  }
  if (readable_) post_graph(nodes_, edges_);
}

}  // namespace whywait::injector
