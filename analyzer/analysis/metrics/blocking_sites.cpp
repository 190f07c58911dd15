#include "analyzer/analysis/metrics/blocking_sites.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/naming.hpp"

namespace whywait::analysis {
namespace {

/// A profiler's stack of operators alone is the same wherever they are called, and the site is named by its range.
std::string naming_range(const model::Process& process, CallId call) {
  if (process.identity.source != model::Source::Kineto || !source_label(process, call).empty()) return "";
  return enclosing_range(process, process.calls.thread[call], {process.calls.start[call], process.calls.end[call]});
}

}  // namespace

std::optional<Cause> blocking_cause(const Graph& graph, CallId call) {
  const OpId op = graph.order.op_of(call);
  const model::ApiKind kind = graph.process.api_kind(call);
  if ((graph.calls.flags[call] & model::kCaptured) != 0) return std::nullopt;
  if (op != kNone && kind != model::ApiKind::GraphLaunch && graph.ops.memory[op] == model::MemoryKind::Pageable)
    return Cause::PageableCopy;
  if (kind == model::ApiKind::Free) return Cause::Allocation;
  const Blocks blocks = graph.host.blocks[call];
  const bool asked_to = is_sync(kind) || is_query(kind) || kind == model::ApiKind::Copy || blocks == Blocks::OnOwnEnd;
  return asked_to && blocks != Blocks::Never ? std::optional(Cause::HostSync) : std::nullopt;
}

std::vector<BlockingSite> list_blocking_sites(const Graph& graph, const Window& window) {
  struct Tally {
    CallId call = kNone;
    std::uint64_t count = 0;
    Time blocked = 0;
  };
  std::map<std::tuple<std::uint64_t, std::string, Cause>, Tally> tallies;
  const IntervalSet part = window.main_part();
  const Interval hull = part.hull();
  const Time from = window.steady.empty() ? hull.start : std::min(hull.start, window.steady.front().issue.start);
  for (CallId call = first_call_from(graph.process, from);
       call < graph.calls.end_id() && graph.calls.start[call] < hull.end; ++call) {
    const auto cause = blocking_cause(graph, call);
    if (!cause ||
        (graph.calls.start[call] >= hull.start && !part.touches({graph.calls.start[call], graph.calls.start[call]})))
      continue;
    Tally& tally =
        tallies.try_emplace({site_key(graph.process, call), naming_range(graph.process, call), *cause}, Tally{call})
            .first->second;
    tally.count += graph.host.blocks[call] != Blocks::Polling;
    tally.blocked = std::min(model::kMaxTime, tally.blocked + graph.calls.duration(call));
  }

  // Many stacks lead to one line, and a line may run several operators.
  std::map<std::tuple<std::string, std::string, std::string, std::string, Cause>, BlockingSite> merged;
  for (const auto& [key, tally] : tallies) {
    const Cause cause = std::get<Cause>(key);
    Place place = place_of(graph.process, tally.call);
    place.count = 0;
    BlockingSite& site =
        merged.try_emplace({place.file, place.label, place.api, place.library, cause}, BlockingSite{place, cause})
            .first->second;
    site.place.count += tally.count;
    site.blocked_ns = std::min(model::kMaxTime, site.blocked_ns + tally.blocked);
  }
  std::vector<BlockingSite> sites;
  sites.reserve(merged.size());
  for (auto& [key, site] : merged) sites.push_back(std::move(site));
  std::stable_sort(sites.begin(), sites.end(),
                   [](const BlockingSite& a, const BlockingSite& b) { return a.blocked_ns > b.blocked_ns; });
  return sites;
}

}  // namespace whywait::analysis
