#include "analyzer/job/longest_paths.hpp"

#include <numeric>

namespace whywait::job {

LongestPaths::Index LongestPaths::add_moments(Index count, double earliest) {
  times_.resize(times_.size() + count, earliest);
  return static_cast<Index>(times_.size()) - count;
}

std::vector<double> LongestPaths::solve() && {
  std::vector<Index> first_edge(times_.size() + 2), waiting(times_.size()), by_origin(edges_.size()), known;
  for (const auto& edge : edges_) {
    ++first_edge[edge.from + 2];
    ++waiting[edge.to];
  }
  std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());
  for (Index edge = 0; edge < edges_.size(); ++edge) by_origin[first_edge[edges_[edge].from + 1]++] = edge;
  for (Index moment = 0; moment < times_.size(); ++moment) {
    if (waiting[moment] == 0) known.push_back(moment);
  }
  for (std::size_t next = 0; next < known.size(); ++next) {
    for (Index at = first_edge[known[next]]; at < first_edge[known[next] + 1]; ++at) {
      const auto& [from, to, lag] = edges_[by_origin[at]];
      times_[to] = std::max(times_[to], times_[from] + lag);
      if (--waiting[to] == 0) known.push_back(to);
    }
  }
  return known.size() == times_.size() ? std::move(times_) : std::vector<double>();
}

}  // namespace whywait::job
