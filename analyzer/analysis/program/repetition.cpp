#include "analyzer/analysis/program/repetition.hpp"

#include <map>

#include "analyzer/analysis/window/period.hpp"

namespace whywait::analysis {

Repetition::Repetition(const Graph& graph, const Window& window) : ops_(graph.ops) {
  std::map<Kind, std::uint64_t> first_seen, sums;
  for (const Stretch& iteration : window.iterations) {
    sums.clear();
    for (const CallId call : calls_in(graph.process, iteration.issue)) {
      for (const OpId op : graph.order.ops_of(call))
        sums[kind_of(op)] +=
            scramble(is_kernel(ops_.kind[op]) ? ops_.launch[op] + std::uint64_t{1} : ops_.bytes[op] + 1);
    }
    for (const auto& [kind, sum] : sums) {
      if (first_seen.try_emplace(kind, sum).first->second != sum) changing_.insert(kind);
    }
  }
}

}  // namespace whywait::analysis
