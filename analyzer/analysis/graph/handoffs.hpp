#pragma once

#include "analyzer/analysis/graph/order.hpp"

namespace whywait::analysis {

/// A thread that was outside CUDA because it waited for another: PyTorch's main thread for autograd, workers for a
/// barrier. The trace has no record of this, so it is inferred from one thread resuming as another falls silent.
struct Handoff {
  CallId call = kNone;   // The first call after the pause.
  CallId after = kNone;  // The other thread's last call before it.
};

class Handoffs {
 public:
  Handoffs(const model::Process& process, const Order& order);

  /// The latest to return comes first.
  std::span<const Handoff> of(CallId call) const;

 private:
  std::vector<Handoff> rows_;
};

}  // namespace whywait::analysis
