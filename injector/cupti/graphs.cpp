#include "injector/cupti/graphs.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "injector/cupti/driver.hpp"
#include "injector/cupti/library.hpp"
#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/memory/given.hpp"
#include "injector/memory/ledger.hpp"

namespace whywait::injector {
namespace {

constexpr int kConditionalNodeType = 13;  // Not in headers before 12.3.
constexpr std::size_t kMostEdges = 1 << 20;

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

// The driver copies the graphs inside a node before the node itself, and numbers each after the graph around it.
void Instantiation::note_clone(CUgraph original_graph, CUgraphNode original, CUgraphNode clone) {
  Node node{original, id_of_node(clone)};
  const auto number = static_cast<std::uint32_t>(node.id >> 32);
  const auto inner = std::upper_bound(unowned_.begin(), unowned_.end(), number);
  node.inner.assign(inner, unowned_.end());
  unowned_.erase(inner, unowned_.end());
  const auto [copy, is_new] = copies_.try_emplace(number, Copy{original_graph});
  if (is_new) unowned_.push_back(number);
  copy->second.nodes.push_back(std::move(node));
}

/// Lists a graph that lies in the node `parent` and starts once the nodes `ahead` have ended. Returns its last nodes.
/// The driver moves inner nodes into the outermost graph without telling. It numbers them on from that graph's own:
/// all the nodes of a graph, and then what is inside each.
std::vector<std::uint64_t> Instantiation::flatten(Copy& copy, std::uint64_t parent,
                                                  const std::vector<std::uint64_t>& ahead) {
  std::unordered_map<std::uint64_t, std::uint64_t> renamed;
  std::unordered_set<std::uint64_t> children;  // They follow what is inside them, which takes over their edges.
  for (Node& node : copy.nodes) {
    if (parent != 0) node.id = last_id_ + 1;
    last_id_ = std::max(last_id_, node.id);
    renamed[id_of_node(node.original)] = node.id;
    handles_.push_back(node.original);
    nodes_.push_back({node.id, static_cast<std::uint32_t>(node.id >> 32), kind_of_node(node.original), parent});
    if (nodes_.back().kind == trace::NodeKind::ChildGraph && !node.inner.empty()) children.insert(node.id);
  }
  std::vector<GraphEdge> edges;
  readable_ = readable_ && read_edges(copy.original, edges);
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> sources;
  std::unordered_set<std::uint64_t> followed;
  for (const GraphEdge& edge : edges) {
    const std::uint64_t source = renamed[edge.source], target = renamed[edge.target];
    readable_ = readable_ && source != 0 && target != 0;
    if (!children.contains(target)) edges_.push_back({source, target, edge.programmatic});
    sources[target].push_back(source);
    followed.insert(source);
  }
  std::vector<std::uint64_t> last;
  for (const Node& node : copy.nodes) {
    readable_ = readable_ && edges_.size() < kMostEdges;
    if (!readable_) break;
    const auto own = sources.find(node.id);
    if (own == sources.end() && !children.contains(node.id)) {
      for (const std::uint64_t source : ahead) edges_.push_back({source, node.id, false});
    }
    for (const std::uint32_t inner : node.inner) {
      for (const std::uint64_t end : flatten(copies_[inner], node.id, own == sources.end() ? ahead : own->second))
        edges_.push_back({end, node.id, false});
    }
    if (!followed.contains(node.id)) last.push_back(node.id);
  }
  return last;
}

void Instantiation::finish(std::uint64_t executable, bool with_arguments) {
  if (unowned_.size() != 1) return;
  flatten(copies_.begin()->second, 0, {});
  if (readable_) post_graph(nodes_, edges_);
  if (readable_ && with_arguments) log_arguments(executable);
}

bool Instantiation::has_conditional_node() const {
  return std::ranges::any_of(nodes_, [](const GraphNode& node) { return node.kind == trace::NodeKind::Conditional; });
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
