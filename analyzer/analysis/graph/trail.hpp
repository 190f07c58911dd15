#pragma once

#include <functional>

#include "analyzer/analysis/graph/graph.hpp"

namespace whywait::analysis {

/// One stretch of the chain of blockers behind an operation.
struct Leg {
  enum class Kind : std::uint8_t {
    Running,  // `op` ran.
    Waiting,  // `op` was held by `blocker`, or was being dispatched.
    InCall,   // The thread that was to issue `op` was in `call`, waiting for `blocker` if there is one.
    OnHost,   // That thread was outside CUDA, on its way to `call`.
  };
  Kind kind = Kind::Running;
  Interval when;
  Cause cause = Cause::Unknown;
  OpId op = kNone;
  OpId blocker = kNone;
  CallId call = kNone;
  /// The latest operation on the chain that was by then issued and waiting for something other than its own stream.
  OpId linked = kNone;
};

/// Visits legs that tile `span` exactly, latest first: the chain behind the start of `op`, or behind its end if the
/// span reaches past its start. Stops early when `visit` returns false.
void follow_back(const Graph& graph, OpId op, Interval span, const std::function<bool(const Leg&)>& visit);

/// The same from the start of a call, on its thread.
void follow_thread_back(const Graph& graph, CallId call, Interval span, const std::function<bool(const Leg&)>& visit);

}  // namespace whywait::analysis
