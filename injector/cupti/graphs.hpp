#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <vector>

#include "injector/events/facts.hpp"

namespace whywait::injector {

/// Finds the edges of a graph while it is instantiated. No activity record holds edges, and the records name the
/// nodes of a private copy that the driver makes, so the edges are read from the original and renamed.
class Instantiation {
 public:
  void note_clone(CUgraph original_graph, CUgraphNode original, CUgraphNode clone);
  /// Sends the nodes and edges to the trace, and if asked, what each node is given.
  void finish(std::uint64_t executable, bool with_arguments);
  bool has_conditional_node() const;

 private:
  struct Node {
    CUgraphNode original;
    std::uint64_t id;
    std::vector<std::uint32_t> inner;  // Its child graph, or the bodies of a conditional node.
  };
  struct Copy {
    CUgraph original = nullptr;
    std::vector<Node> nodes;
  };

  std::vector<std::uint64_t> flatten(Copy& copy, std::uint64_t parent, const std::vector<std::uint64_t>& ahead);
  void log_arguments(std::uint64_t executable) const;

  std::map<std::uint32_t, Copy> copies_;  // By CUPTI's number, so the outermost is first.
  std::vector<std::uint32_t> unowned_;
  std::uint64_t last_id_ = 0;
  std::vector<CUgraphNode> handles_;
  std::vector<GraphNode> nodes_;
  std::vector<GraphEdge> edges_;
  bool readable_ = true;
};

/// What this executable graph's nodes are given is unknown from now on.
void note_graph_update(std::uint64_t executable);

}  // namespace whywait::injector
