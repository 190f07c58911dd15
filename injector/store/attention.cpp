#include "injector/store/attention.hpp"

#include <algorithm>
#include <utility>

#include "injector/host/clock.hpp"

namespace whywait::injector {
namespace {

/// Looking at a call takes up to a microsecond, so it costs at most 1% of the program's time.
constexpr double kTimePerLook = 100'000;
/// A server that has been idle has earned no slower requests by that.
constexpr std::int64_t kLongestCountedPause = kMillisecond;
/// A launch takes about 65 bytes otherwise, and is to stay under 100.
constexpr double kBytesPerCall = 24;

}  // namespace

void Attention::count(std::uint32_t tid, const CallEntry& call, bool looked_at) {
  const std::int64_t pause = std::exchange(last_tid_, tid) == tid ? call.start - last_end_ : 0;
  last_end_ = call.end;
  const std::int64_t time =
      std::max<std::int64_t>(call.end - call.start, 0) + std::clamp<std::int64_t>(pause, 0, kLongestCountedPause);
  calls_left_ = std::min(kBurstCalls, calls_left_ + static_cast<double>(time) / kTimePerLook - looked_at);
  bytes_left_ += kBytesPerCall;
  // Stacks are numbered as they first occur.
  if (call.stack <= newest_stack_) return;
  newest_stack_ = call.stack;
  const double granted = std::min(calls_left_for_news_, kBurstCalls - calls_left_);
  calls_left_for_news_ -= granted;
  calls_left_ += granted;
  looking_ |= granted > 0;
}

bool Attention::can_afford_looking(std::uint64_t bytes) {
  bytes_left_ = std::min(kBurstBytes, bytes_left_ - static_cast<double>(bytes));
  if (calls_left_ >= kBurstCalls && bytes_left_ >= kBurstBytes) looking_ = true;
  if (calls_left_ <= 0 || bytes_left_ <= 0) looking_ = false;
  return looking_;
}

}  // namespace whywait::injector
