#pragma once

#include "injector/events/entries.hpp"

namespace whywait::injector {

/// Decides when the recorder looks at what calls are given. A program that has time to spare, or is doing something
/// new, is looked at throughout. One that is bound by its launches is looked at in bursts of whole iterations.
class Attention {
 public:
  void count(std::uint32_t tid, const CallEntry& call, bool looked_at);
  /// `bytes` is about how much the trace has grown by looking, since the last time.
  bool can_afford_looking(std::uint64_t bytes);

 private:
  static constexpr double kBurstCalls = 20'000, kBurstBytes = 2e6;

  double calls_left_ = kBurstCalls, bytes_left_ = kBurstBytes;
  double calls_left_for_news_ = 10 * kBurstCalls;
  bool looking_ = true;
  std::uint32_t newest_stack_ = 0, last_tid_ = 0;
  std::int64_t last_end_ = 0;
};

}  // namespace whywait::injector
