#pragma once

#include <vector>

#include "analyzer/analysis/graph/geometry.hpp"

namespace whywait::analysis {

/// What a trace cannot show. Predictions are made at the expected values, their range at the other two sets.
struct Assumptions {
  enum class Outlook : std::uint8_t { Expected, Poor, Good };
  Outlook outlook = Outlook::Expected;
  bool untraced = true;  // Whether the tracer's cost is taken out.

  double pick(double expected, double poor, double good) const {
    return outlook == Outlook::Expected ? expected : outlook == Outlook::Poor ? poor : good;
  }
};

/// Times in a scene are nanoseconds from its first call, and its indices are its own.
struct SceneOp {
  OpId op = kNone;
  Index call = kNone;
  StreamId stream = kNone;
  Index device = 0, context = 0;
  Index engine = kNone;  // kNone if it needs none.
  model::OpKind kind = model::OpKind::Compute;
  bool pageable = false;
  bool loads_link = false;   // Large and pinned, so that it slows the other direction.
  bool squeezes_in = false;  // Seen to run beside kernels that by their geometry fill the SMs.
  bool moved = false;
  int priority = 0;
  Shape shape;
  double last_wave = 1;     // The share of its work.
  double issue_offset = 0;  // From its call's start.
  double issue_lag = 0;
  double release = 0;   // It cannot start before this, for reasons outside the scene.
  double anchored = 0;  // A recorded delay after it is ready that nothing explains, and so no fix may shrink.
  double staging = 0;   // With its engine or the SMs reserved: to stage pageable memory, or to switch contexts.
  double hold_lag = 0;  // From its engine or the SMs coming free to its start, if it had to wait for them.
  double work = 0;      // Its duration with the GPU to itself.
};

struct SceneCall {
  CallId call = kNone;
  Index previous = kNone;
  double gap = 0;  // Host work since its thread's previous call.
  double cost = 0;
  double release = 0;  // It cannot return before this, for reasons outside the scene.
};

enum class TieKind : std::uint8_t {
  // From an operation's end to another's being ready.
  Stream,
  Event,
  DefaultStream,
  Graph,
  Inferred,
  QueueEnd,
  Queue,      // From an operation's start to that of the next in its hardware queue.
  Turn,       // The same, where the driver takes turns between contexts or threads' pageable copies.
  WaitEnd,    // From an operation's end to a call's return.
  WaitStart,  // From an operation's start to a call's return.
  Handoff,    // From a call's return to the start of another thread's.
  Lock,       // From a call's return to the return of another thread's.
};

constexpr bool joins_ops(TieKind kind) { return kind <= TieKind::Turn; }
constexpr bool from_start(TieKind kind) {
  return kind == TieKind::Queue || kind == TieKind::Turn || kind == TieKind::WaitStart;
}
constexpr bool blocks_call(TieKind kind) { return kind == TieKind::WaitEnd || kind == TieKind::WaitStart; }

struct Tie {
  Index from = kNone, to = kNone;
  CallId via = kNone;  // Edge::via.
  float lag = 0;
  TieKind kind = TieKind::Stream;
};

/// The usual delays in this trace, for ties that were not seen to bind and for those that a fix adds.
struct Lags {
  double issue = 0;
  double same_stream = 0;
  double cross_stream = 0;
  double wake = 0;
  double call = 0;  // The cost of an asynchronous call.
};

/// A short piece of the trace that can be replayed by itself. A fix edits a copy of it.
struct Scene {
  Interval issue, span;  // On the recording's clock.
  double weight = 1;     // How many times its length it stands for.
  Assumptions assumptions;
  Lags lags;
  double saturating_warps = 16;                      // Per SM: with more, kernels slow each other.
  std::vector<std::array<double, 2>> two_way_speed;  // Per device: of uploads and downloads while both run.
  bool one_context = false;
  std::vector<SceneOp> ops;      // In recorded order of start.
  std::vector<SceneCall> calls;  // Likewise.
  std::vector<Tie> ties;
  double tail = 0;  // Host work after the last call.
  Time anchored_ns = 0;

  /// The operation's index here, or kNone.
  Index find_op(OpId op) const;
  Index find_call(CallId call) const;
};

}  // namespace whywait::analysis
