#include "injector/cupti/graphs.hpp"

#include "injector/cupti/driver.hpp"
#include "injector/cupti/library.hpp"
#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/memory/given.hpp"
#include "injector/memory/ledger.hpp"

namespace whywait::injector {
namespace {

constexpr int kConditionalNodeType = 13;  // Not in headers before 12.3.

/// The number of each executable graph whose nodes' arguments still hold, by its handle.
struct UnchangedGraphs : std::unordered_map<std::uint64_t, std::uint32_t> {};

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
  handles_.resize(count);
  readable_ = readable_ && count != 0 && driver().graph_nodes(graph, handles_.data(), &count);
  if (!readable_) return;
  for (CUgraphNode node : handles_) nodes_.push_back({id_of_node(node), 0, kind_of_node(node)});
}

void Instantiation::note_clone(CUgraphNode original, CUgraphNode clone) {
  clones_[id_of_node(original)] = id_of_node(clone);
}

void Instantiation::finish(std::uint64_t executable, bool with_arguments) {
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
  if (readable_ && with_arguments) log_arguments(executable);
}

void Instantiation::log_arguments(std::uint64_t executable) const {
  ledger::report_all();
  ThreadLog& log = ThreadLog::mine();
  for (std::size_t at = 0; at < nodes_.size() && !ThreadLog::is_crowded(); ++at) {
    if (read_node(handles_[at], nodes_[at].kind, log.given))
      log.append(NodeEntry{nodes_[at].id, now()}, log.given.bytes);
  }
  const std::lock_guard lock(shared_mutex());
  immortal<UnchangedGraphs>()[executable] = nodes_.front().graph;
}

void note_graph_update(std::uint64_t executable) {
  const std::lock_guard lock(shared_mutex());
  // Not through post(), which may drop it: the nodes would then be judged by arguments that they no longer have.
  if (const auto graph = immortal<UnchangedGraphs>().extract(executable); !graph.empty())
    immortal<Facts>().graph_updates.push_back({graph.mapped(), now()});
}

}  // namespace whywait::injector
