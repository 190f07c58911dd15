#pragma once

#include "analyzer/analysis/graph/order.hpp"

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

  /// When the call's host function ran, or the last of its graph's. Null where the source does not tell.
  const model::HostFunctionRun* run_of(CallId call) const;

 private:
  std::vector<CallId> graphs_ending_on_host() const;

  const model::Process& process_;
  std::vector<CallId> queued_, pool_frees_;
};

}  // namespace whywait::analysis
