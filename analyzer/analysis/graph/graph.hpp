#pragma once

#include <functional>

#include "analyzer/analysis/device/device_model.hpp"
#include "analyzer/analysis/graph/handoffs.hpp"
#include "analyzer/analysis/graph/host_waits.hpp"
#include "analyzer/analysis/graph/page_faults.hpp"
#include "analyzer/analysis/graph/unseen.hpp"
#include "analyzer/analysis/host/profile.hpp"
#include "analyzer/analysis/result/place.hpp"
#include "analyzer/analysis/result/waits.hpp"

namespace whywait::analysis {

/// What follows from the order of the calls, and is found side by side.
struct CallLinks {
  Order order;
  Dependencies dependencies;
  HostWaits host;
  Handoffs handoffs;
};

/// Who depends on whom in one process, and who was seen to wait for whom. It never changes once built, so
/// threads may share it.
struct Graph : CallLinks {
  /// `meanwhile` runs beside the last step. It may read all but `waits`, which is empty until then.
  explicit Graph(const model::Process& source, const std::function<void(const Graph&)>& meanwhile = {});

  const model::Process& process;
  const model::Operations& ops;
  const model::Calls& calls;
  HostProfile profile;
  Unseen unseen;
  PageFaults faults;
  DeviceModel hardware;
  Time between_launches = 0;  // The most host time between two launches that is the making of the second.
  Time dispatch_limit = 0;    // The longest delay from released to running that needs no explanation.
  WaitTable waits;

  /// Whether the call's thread really stood still in it for the GPU.
  bool stood_still(CallId call) const {
    return host.blocks[call] != Blocks::Never && host.blocker[call] != kNone &&
           ops.end[host.blocker[call]] > calls.start[call] - (is_query(process.api_kind(call)) ? kClockSlack : 0);
  }
  /// The load that kept the operation from starting until the GPU had drained, or none.
  const LateLoad* late_load_before(OpId op) const;
  /// The edge from Wait::dependency; an inferred one if the program shows none.
  Edge binding_edge(OpId op) const;
};

/// The call's time as the wait of the next operation that its thread issues.
SeenWait blocked_in(const Graph& graph, CallId call);

}  // namespace whywait::analysis
