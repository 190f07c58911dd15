#pragma once

#include "analyzer/analysis/graph/order.hpp"
#include "analyzer/analysis/intervals.hpp"

namespace whywait::analysis {

/// What takes time on the GPU or in its streams without being an operation.
class Unseen {
 public:
  explicit Unseen(const model::Process& process);

  /// What the calls between these two have put into the stream, or into any if it is none: a callback, a prefetch, or
  /// nothing that is known.
  Cause queued_between(CallId after, CallId before, StreamId stream) const;

  /// Why a sync returned long after its last operation, which `after` issued.
  Cause delay_of_sync(CallId after, CallId sync) const;

  /// When managed memory was being moved on demand, because a kernel of this device or the host had touched it.
  const IntervalSet& faults_on(Index device) const { return device_faults_[device]; }
  const IntervalSet& faults_on_host() const { return host_faults_; }

 private:
  const model::Process& process_;
  std::vector<CallId> queued_, pool_frees_;
  std::vector<IntervalSet> device_faults_;
  IntervalSet host_faults_;
};

}  // namespace whywait::analysis
