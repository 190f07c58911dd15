#include "analyzer/analysis/fixes/fix.hpp"

#include <algorithm>

namespace whywait::analysis {

void PartList::add(std::uint64_t key, const Scene& scene, const SeenWait& seen, std::initializer_list<CallId> calls) {
  const auto [row, fresh] = parts_.try_emplace(key);
  Part& part = row->second;
  part.key = key;
  part.waited += scene.weight * static_cast<double>(seen.when.length());
  if (fresh || seen.when.length() > part.worst.when.length()) part.worst = seen;
  std::uint64_t counted = ~std::uint64_t{0};
  for (const CallId call : calls) {
    if (call == kNone || site_key(graph_.process, call) == counted) continue;
    counted = site_key(graph_.process, call);
    auto site = std::find_if(part.sites.begin(), part.sites.end(),
                             [&](const Part::Site& known) { return site_key(graph_.process, known.call) == counted; });
    if (site == part.sites.end()) site = part.sites.insert(site, {call});
    site->count += std::max(1.0, scene.weight);
  }
}

std::vector<Part> PartList::take() {
  std::vector<Part> parts;
  parts.reserve(parts_.size());
  for (auto& [key, part] : parts_) parts.push_back(std::move(part));
  std::sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) {
    return std::pair(-a.waited, a.worst.when.start) < std::pair(-b.waited, b.worst.when.start);
  });
  return parts;
}

std::vector<Fix> propose_fixes(const Evidence& evidence) {
  std::vector<Fix> fixes;
  for (const auto propose :
       {propose_pinning, propose_allocating_once, propose_warming_up, propose_leaving_default_stream,
        propose_per_thread_streams, propose_separate_queues, propose_small_copy_first, propose_priority,
        propose_one_context, propose_batching, propose_asynchronous_launches, propose_graph, propose_dropping_syncs,
        propose_narrower_waits, propose_copy_streams}) {
    propose(evidence, fixes);
  }
  std::erase_if(fixes, [](const Fix& fix) { return fix.parts.empty(); });
  return fixes;
}

}  // namespace whywait::analysis
