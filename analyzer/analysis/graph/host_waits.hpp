#pragma once

#include "analyzer/analysis/graph/dependencies.hpp"
#include "analyzer/analysis/tunables.hpp"

namespace whywait::analysis {

/// What has to happen before a call can return.
enum class Blocks : std::uint8_t {
  Never,
  OnCovered,   // Dependencies::covered_by ends.
  OnContext,   // All that was issued to its context ends.
  OnOwnEnd,    // Its own copy ends.
  OnOwnStart,  // Its own copy starts: pageable memory is staged, and the call returns before the last piece lands.
  OnBlocker,   // An operation ends and leaves room in the launch queue.
  OnCall,      // Another thread's call returns.
  Polling,     // A failed query of a polling loop: the loop's last query does the waiting.
};

/// A first launch that returned while earlier work still ran. The GPU takes in new code only once it has drained, so
/// what is issued from then on waits for that work.
struct LateLoad {
  CallId call;
  OpId drained;  // The last to end of what was issued before it.
};

/// What each call's time went to, read from what was observed and not from the API's name.
struct HostWaits {
  /// Needs no dependencies, so that it can run while they are found.
  HostWaits(const model::Process& process, const Order& order);
  /// Completes it with what stream and event syncs and polling loops waited for.
  void follow(const model::Process& process, const Order& order, const Dependencies& dependencies);

  /// The other thread's call that an OnCall call waits for; kNone for any other.
  CallId lock_holder(CallId call) const;

  Table<CallId, Blocks> blocks;
  Table<CallId, Cause> cause;
  /// The last operation to end of those that it waits for, even if that was before the call.
  Table<CallId, OpId> blocker;
  std::vector<std::pair<CallId, CallId>> lock_holders;  // Sorted. Few calls have one.
  std::vector<LateLoad> late_loads;                     // Sorted.
  std::vector<Time> usual_cost;                         // Per API, when it does not have to wait.
};

}  // namespace whywait::analysis
