#include "analyzer/analysis/graph/unseen.hpp"

#include <algorithm>
#include <map>

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr std::ptrdiff_t kQueuedSearched = 64;

}  // namespace

Unseen::Unseen(const model::Process& process) : process_(process) {
  for (const CallId call : process.calls.ids()) {
    const ApiKind kind = process.api_kind(call);
    if (kind == ApiKind::PoolFree) pool_frees_.push_back(call);
    if (is_hidden_work(kind) && (process.calls.flags[call] & model::kCaptured) == 0) queued_.push_back(call);
  }
  const std::vector<CallId> graphs = graphs_ending_on_host();
  std::inplace_merge(queued_.begin(), queued_.insert(queued_.end(), graphs.begin(), graphs.end()), queued_.end());
}

/// The launches whose last host node ended after their last operation.
std::vector<CallId> Unseen::graphs_ending_on_host() const {
  if (process_.host_functions.empty()) return {};
  std::map<CallId, Time> host_ends;
  for (const CallId call : process_.calls.ids()) {
    const auto* run = process_.api_kind(call) == ApiKind::GraphLaunch ? run_of(call) : nullptr;
    if (run != nullptr) host_ends[call] = run->end;
  }
  for (const OpId op : process_.ops.ids()) {
    const auto found = host_ends.find(process_.ops.call[op]);
    if (found != host_ends.end() && process_.ops.end[op] >= found->second) host_ends.erase(found);
  }
  std::vector<CallId> launches;
  launches.reserve(host_ends.size());
  for (const auto& [call, end] : host_ends) launches.push_back(call);
  return launches;
}

const model::HostFunctionRun* Unseen::run_of(CallId call) const {
  const auto& runs = process_.host_functions;
  const Time issued = process_.calls.start[call];
  const auto after =
      std::partition_point(runs.begin(), runs.end(), [&](const auto& run) { return run.issued <= issued; });
  return after != runs.begin() && std::prev(after)->issued == issued ? &*std::prev(after) : nullptr;
}

Cause Unseen::queued_between(CallId after, CallId before, StreamId stream) const {
  const auto last = std::lower_bound(queued_.begin(), queued_.end(), before);
  for (auto at = last; at != queued_.begin() && last - at < kQueuedSearched;) {
    const CallId call = *--at;
    if (after != kNone && call < after) break;
    const StreamId own = process_.calls.stream[call];
    if (stream != kNone && own != kNone && own != stream) continue;
    const ApiKind kind = process_.api_kind(call);
    if (kind == ApiKind::Prefetch) return Cause::Copying;
    if (kind != ApiKind::HostCallback && kind != ApiKind::GraphLaunch) continue;
    // A function that had returned by then held nothing up.
    const auto* run = run_of(call);
    if (run == nullptr || run->end > process_.calls.start[before]) return Cause::HostCallback;
  }
  return Cause::Unknown;
}

Cause Unseen::delay_of_sync(CallId after, CallId sync) const {
  const bool one_stream = process_.api_kind(sync) == ApiKind::StreamSync;
  const Cause queued = queued_between(after, sync, one_stream ? process_.calls.stream[sync] : kNone);
  // The time is the sync's own where a memory pool hands back what was freed.
  const auto freed =
      std::lower_bound(pool_frees_.begin(), pool_frees_.end(), std::min(after, sync).back(kQueuedSearched));
  return queued == Cause::Unknown && freed != pool_frees_.end() && *freed < sync ? Cause::HostSync : queued;
}

}  // namespace whywait::analysis
