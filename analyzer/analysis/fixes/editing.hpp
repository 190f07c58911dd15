#pragma once

#include "analyzer/analysis/fixes/fix.hpp"

namespace whywait::analysis {

/// A call made inside MPI or NCCL is not the user's to edit.
bool editable(const Graph& graph, CallId call);

/// For each call of the scene, the next of its thread, or kNone.
std::vector<Index> next_calls(const Scene& scene);

/// Changes what calls cost and wait for, then updates the scene's operations and ties in one pass.
class CallEdits {
 public:
  explicit CallEdits(Scene& scene) : scene_(scene), unblocked_(scene.calls.size(), false) {}

  void cap_cost(Index row, double cost) { scene_.calls[row].cost = std::min(scene_.calls[row].cost, cost); }
  void unblock(Index row) { unblocked_[row] = true; }
  void finish();

 private:
  Scene& scene_;
  std::vector<bool> unblocked_;
};

/// The longest pause between two calls that is taken to be the cost of making the second, rather than other work.
double framework_gap(const Graph& graph, CallId call);

model::Dialect dialect_of(const Graph& graph, CallId call);

/// The same change in each language. Other Python libraries get CUDA's wording.
struct Snippets {
  const char *cuda, *driver, *pytorch, *cupy;
};
std::string snippet(const Graph& graph, CallId call, const Snippets& snippets);

/// A sentence that counts the lines of the parts after the first; empty if there are no others.
std::string other_sites(const Graph& graph, std::span<const Part> parts);

}  // namespace whywait::analysis
