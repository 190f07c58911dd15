#include <algorithm>
#include <unordered_set>

#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

/// The search for one node's predecessors gives up after this many edges.
constexpr std::size_t kMostEdgesFollowed = 1 << 14;
constexpr int kDeepestNesting = 64;

struct RecordedNode {
  trace::NodeKind kind = trace::NodeKind::Other;
  bool listed = false;
  bool programmatic = false;
  bool holds_nodes = false;
  std::optional<std::int64_t> parent;
  std::vector<std::int64_t> sources;
};

/// Whether it lies in the body of a conditional node, and so need not run.
bool is_optional(const IdTable<RecordedNode>& nodes, const RecordedNode* node) {
  for (int depth = 0; node != nullptr && depth < kDeepestNesting; ++depth) {
    node = nodes.find(node->parent);
    if (node != nullptr && node->kind == trace::NodeKind::Conditional) return true;
  }
  return false;
}

/// Whether a node that ran no operation passes its own dependencies on and adds none.
bool is_transparent(const IdTable<RecordedNode>& nodes, const RecordedNode& node) {
  using trace::NodeKind;
  return node.listed &&
         (node.kind == NodeKind::Empty || node.kind == NodeKind::EventRecord || node.kind == NodeKind::Alloc ||
          node.kind == NodeKind::Free || node.holds_nodes || is_optional(nodes, &node));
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
    if (!follow || !is_transparent(nodes, *node)) result.edges_known = false;
    result.follows_host_node |= node && node->kind == trace::NodeKind::Host;
    if (follow) pending.insert(pending.end(), node->sources.begin(), node->sources.end());
  }
  std::sort(result.predecessors.begin(), result.predecessors.end());
  return result;
}

/// The recorder works out the numbers that the driver gives to inner nodes. A graph in which a node first ran before
/// one that it is said to follow was numbered otherwise, and loses its edges.
void drop_misnumbered(Recording& from, const IdTable<RecordedNode>& nodes) {
  model::Process& process = from.draft.process;
  std::vector<Time> first_start(process.graph_nodes.size(), Draft::kOpenEnd);
  for (const OpId op : process.ops.ids()) {
    const Index row = process.ops.graph_node[op];
    if (row != kNone) first_start[row] = std::min(first_start[row], process.ops.start[op]);
  }
  const auto id_of = [&](Index row) { return from.graph_nodes[row][0]; };
  std::unordered_set<std::int64_t> wrong;
  for (Index row = 0; row < process.graph_nodes.size(); ++row) {
    for (const Index earlier : process.graph_nodes[row].predecessors) {
      const RecordedNode *source = nodes.find(id_of(earlier)), *target = nodes.find(id_of(row));
      if (first_start[row] < first_start[earlier] && first_start[earlier] != Draft::kOpenEnd && source != nullptr &&
          (source->parent || target->parent) && !is_optional(nodes, source))
        wrong.insert(id_of(row) >> 32);
    }
  }
  for (Index row = 0; row < process.graph_nodes.size(); ++row) {
    if (wrong.contains(id_of(row) >> 32)) process.graph_nodes[row] = {};
  }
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
  from.database.scan("graph_nodes", "id kind parent?", [&](const Row& row) {
    nodes[row[0]].kind = static_cast<trace::NodeKind>(row[1]);
    nodes[row[0]].listed = true;
    nodes[row[0]].parent = row.maybe(2);
    if (row.maybe(2)) nodes[row[2]].holds_nodes = true;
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
  drop_misnumbered(from, nodes);
  break_cycles(result);
}

}  // namespace whywait::import::native
