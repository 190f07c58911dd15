#include "analyzer/analysis/findings/folded_links.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kLinksKept = 7;  // With a folded run after each, that makes 14.
// Shares of the chain. Running in stream order is what a stream is for, so it has to be long to be news.
constexpr double kWaitThatMatters = 0.02, kOrderThatMatters = 0.2;

Link fold(std::span<const Link> run) {
  if (run.size() == 1) return run.front();
  CauseTimes times;
  for (const Link& link : run) times[link.cause] += link.when.length();
  const Cause cause = largest_cause(times);
  const Link& longest = *std::max_element(run.begin(), run.end(), [&](const Link& a, const Link& b) {
    return std::pair(a.cause == cause, a.when.length()) < std::pair(b.cause == cause, b.when.length());
  });
  const Interval when{run.back().when.start, run.front().when.end};
  const std::string share = percent_text(share_of(times[cause], when.length()));
  return {when, cause,
          cause == Cause::StreamOrder
              ? format("{} shorter links, {} of it work that ran in its stream's order", run.size(), share)
              : format("{} shorter links, {} of it like this one: {}", run.size(), share, longest.text)};
}

}  // namespace

std::vector<Link> fold_minor_links(std::vector<Link> links) {
  if (links.empty()) return links;
  const auto whole = static_cast<double>(links.front().when.end - links.back().when.start);
  const auto weight = [&](std::size_t at) {
    const double least = links[at].cause == Cause::StreamOrder ? kOrderThatMatters : kWaitThatMatters;
    return share_of(links[at].when.length(), least * whole);
  };
  std::vector<std::size_t> kept(links.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::stable_sort(kept.begin() + 1, kept.end(), [&](std::size_t a, std::size_t b) { return weight(a) > weight(b); });
  kept.resize(std::min(kept.size(), kLinksKept));
  std::erase_if(kept, [&](std::size_t at) { return at > 0 && weight(at) < 1; });
  std::sort(kept.begin(), kept.end());
  kept.push_back(links.size());

  std::vector<Link> folded;
  for (std::size_t row = 0; row + 1 < kept.size(); ++row) {
    folded.push_back(std::move(links[kept[row]]));
    const auto run = std::span(links).subspan(kept[row] + 1, kept[row + 1] - kept[row] - 1);
    if (!run.empty()) folded.push_back(fold(run));
  }
  return folded;
}

}  // namespace whywait::analysis
