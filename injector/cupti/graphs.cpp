#include "injector/cupti/graphs.hpp"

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

Instantiation::Instantiation(CUgraph graph) {
  std::size_t count = 0;
  readable_ = driver().graph_nodes(graph, nullptr, &count) && read_edges(graph, edges_);
  std::vector<CUgraphNode> nodes(count);
  readable_ = readable_ && count != 0 && driver().graph_nodes(graph, nodes.data(), &count);
  if (!readable_) return;
  for (CUgraphNode node : nodes) nodes_.push_back({id_of_node(node), 0, kind_of_node(node)});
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
