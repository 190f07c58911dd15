#include <algorithm>
#include <unordered_set>

#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

/// The search for one node's predecessors gives up after this many edges.
constexpr std::size_t kMostEdgesFollowed = 1 << 14;

struct RecordedNode {
  trace::NodeKind kind = trace::NodeKind::Other;
  bool listed = false;
  bool programmatic = false;
  std::vector<std::int64_t> sources;
};

/// Whether a node that ran no operation passes its own dependencies on and adds none.
bool is_transparent(const RecordedNode& node) {
  using trace::NodeKind;
  return node.listed && (node.kind == NodeKind::Empty || node.kind == NodeKind::EventRecord ||
                         node.kind == NodeKind::Alloc || node.kind == NodeKind::Free);
}

model::GraphNode look_through(const Recording& from, const IdTable<RecordedNode>& nodes, std::int64_t id) {
  model::GraphNode result;
  const RecordedNode* self = nodes.find(id);
  if (!self) return result;
  result.edges_known = self->listed;
  result.programmatic = self->programmatic;
  std::vector<std::int64_t> pending = self->sources;
  std::unordered_set<std::int64_t> seen;
  for (std::size_t next = 0; next < pending.size(); ++next) {
    if (!seen.insert(pending[next]).second) continue;
    if (const Index row = from.graph_nodes.find({pending[next]}); row != kNone) {
      result.predecessors.push_back(row);
      continue;
    }
    const RecordedNode* node = nodes.find(pending[next]);
    const bool follow = node && pending.size() + node->sources.size() <= kMostEdgesFollowed;
    if (!follow || !is_transparent(*node)) result.edges_known = false;
    result.follows_host_node |= node && node->kind == trace::NodeKind::Host;
    if (follow) pending.insert(pending.end(), node->sources.begin(), node->sources.end());
  }
  std::sort(result.predecessors.begin(), result.predecessors.end());
  return result;
}

/// No real graph has a cycle. The nodes on or behind one lose their edges.
void break_cycles(std::vector<model::GraphNode>& nodes) {
  std::vector<std::vector<Index>> successors(nodes.size());
  std::vector<std::size_t> waiting(nodes.size());
  std::vector<Index> ready;
  for (Index node = 0; node < nodes.size(); ++node) {
    for (const Index source : nodes[node].predecessors) successors[source].push_back(node);
    waiting[node] = nodes[node].predecessors.size();
    if (waiting[node] == 0) ready.push_back(node);
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    for (const Index node : successors[ready[next]]) {
      if (--waiting[node] == 0) ready.push_back(node);
    }
  }
  for (Index node = 0; node < nodes.size(); ++node) {
    if (waiting[node] != 0) nodes[node] = {};
  }
}

}  // namespace

void read_graphs(Recording& from) {
  if (from.graph_nodes.size() == 0) return;
  IdTable<RecordedNode> nodes;
  from.database.scan("graph_nodes", "id kind", [&](const Row& row) {
    nodes[row[0]].kind = static_cast<trace::NodeKind>(row[1]);
    nodes[row[0]].listed = true;
  });
  from.database.scan("graph_edges", "source target programmatic", [&](const Row& row) {
    RecordedNode& target = nodes[row[1]];
    target.sources.push_back(row[0]);
    target.programmatic = target.programmatic || row[2] != 0;
  });
  std::vector<model::GraphNode>& result = from.draft.process.graph_nodes;
  for (Index row = 0; row < from.graph_nodes.size(); ++row) {
    result.push_back(look_through(from, nodes, from.graph_nodes[row][0]));
  }
  break_cycles(result);
}

}  // namespace whywait::import::native
