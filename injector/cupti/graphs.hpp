#pragma once

#include <cuda.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "injector/events/facts.hpp"

namespace whywait::injector {

/// Finds the edges of a graph while it is instantiated. No activity record holds edges, and the records name the
/// nodes of a private copy that the driver makes, so the edges are read from the original and renamed.
/// The nodes of child graphs are left out: the driver renumbers them without telling.
class Instantiation {
 public:
  explicit Instantiation(CUgraph graph);

  void note_clone(CUgraphNode original, CUgraphNode clone);
  /// Sends the nodes and edges to the trace, and if asked, what each node is given.
  void finish(std::uint64_t executable, bool with_arguments);

 private:
  void log_arguments(std::uint64_t executable) const;

  std::vector<CUgraphNode> handles_;
  std::vector<GraphNode> nodes_;
  std::vector<GraphEdge> edges_;
  std::unordered_map<std::uint64_t, std::uint64_t> clones_;
  bool readable_ = true;
};

/// What this executable graph's nodes are given is unknown from now on.
void note_graph_update(std::uint64_t executable);

}  // namespace whywait::injector
