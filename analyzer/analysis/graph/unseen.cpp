#include "analyzer/analysis/graph/unseen.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr std::ptrdiff_t kQueuedSearched = 64;
// The driver serves faults in batches, and what touched the memory stands still between two of them as well.
constexpr Time kBetweenBatches = 250'000;
constexpr std::uint64_t kPrefetchedBlock = 2 << 20;

void add_fault(IntervalSet& faults, const model::Migration& migration) {
  const Time last = faults.empty() ? -model::kMaxTime : faults.parts().back().end;
  const bool goes_on = migration.start > last && migration.start - last <= kBetweenBatches;
  faults.append({goes_on ? last : migration.start, migration.end});
}

}  // namespace

Unseen::Unseen(const model::Process& process) : process_(process), device_faults_(process.devices.size()) {
  bool prefetches = false;
  for (const CallId call : process.calls.ids()) {
    const ApiKind kind = process.api_kind(call);
    if (kind == ApiKind::PoolFree) pool_frees_.push_back(call);
    if (!is_hidden_work(kind) || (process.calls.flags[call] & model::kCaptured) != 0) continue;
    queued_.push_back(call);
    prefetches |= kind == ApiKind::Prefetch;
  }
  // A record of no bytes is a fault itself. Not every system gives those, and then small moves have to tell.
  const bool has_fault_records = std::any_of(process.migrations.begin(), process.migrations.end(),
                                             [](const model::Migration& row) { return row.bytes == 0; });
  for (const model::Migration& migration : process.migrations) {
    const bool unsure = migration.to_host ? migration.bytes >= kPrefetchedBlock
                                          : has_fault_records || migration.bytes >= kPrefetchedBlock / 16;
    if (migration.bytes == 0 || !prefetches || !unsure)
      add_fault(migration.to_host ? host_faults_ : device_faults_[migration.device], migration);
  }
}

Cause Unseen::queued_between(CallId after, CallId before, StreamId stream) const {
  const auto last = std::lower_bound(queued_.begin(), queued_.end(), before);
  for (auto at = last; at != queued_.begin() && last - at < kQueuedSearched;) {
    const CallId call = *--at;
    if (after != kNone && call < after) break;
    const StreamId own = process_.calls.stream[call];
    if (stream != kNone && own != kNone && own != stream) continue;
    if (process_.api_kind(call) == ApiKind::HostCallback) return Cause::HostCallback;
    if (process_.api_kind(call) == ApiKind::Prefetch) return Cause::Copying;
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
