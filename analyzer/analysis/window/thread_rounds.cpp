#include "analyzer/analysis/window/thread_rounds.hpp"

#include <algorithm>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {

std::vector<Interval> thread_rounds(const Graph& graph) {
  struct Life {
    Interval when{model::kMaxTime, -model::kMaxTime};
    Index ops = 0, threads = 1;
  };
  Table<ThreadId, Life> lives(graph.process.threads.size());
  for (const CallId call : graph.calls.ids()) {
    Life& life = lives[graph.calls.thread[call]];
    life.when = {std::min(life.when.start, graph.calls.start[call]), std::max(life.when.end, graph.calls.end[call])};
    life.ops += static_cast<Index>(graph.order.ops_of(call).size());
  }
  const auto is_no_worker = [&](const Life& life) {
    return life.ops == 0 ||
           first_call_from(graph.process, life.when.end) - first_call_from(graph.process, life.when.start) >
               graph.calls.size() / 2;
  };
  std::erase_if(lives, is_no_worker);
  std::sort(lives.begin(), lives.end(), [](const Life& a, const Life& b) { return a.when.start < b.when.start; });

  std::vector<Life> rounds;
  for (const Life& life : lives) {
    if (rounds.empty() || life.when.start >= rounds.back().when.end) {
      rounds.push_back(life);
    } else {
      rounds.back().when.end = std::max(rounds.back().when.end, life.when.end);
      rounds.back().ops += life.ops;
      ++rounds.back().threads;
    }
  }
  std::erase_if(rounds, [](const Life& round) { return round.threads < 2; });
  if (rounds.size() < 3) return {};
  std::vector<Index> sizes;
  for (const Life& round : rounds) sizes.push_back(round.ops);
  const Index usual = median(sizes);
  const auto alike = static_cast<std::uint64_t>(std::count(sizes.begin(), sizes.end(), usual));
  if (alike < 3 || alike * usual < graph.ops.size() / 2) return {};
  std::vector<Interval> issues;
  for (const Life& round : rounds) issues.push_back(round.when);
  return issues;
}

}  // namespace whywait::analysis
