#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace whywait::injector {

class Tracer;

/// Decides when recording is on. It works before CUDA starts too, when a range may already open it.
class Window {
 public:
  /// From now on the window turns the tracer on and off, for a new trace.
  void attach(Tracer& tracer);

  /// Returns false if recording has ended for good.
  bool open();
  void close();
  void close_for_good();
  /// Applies the delay and the duration.
  void tick();
  /// The latest window's number, from 1, or 0 while it is open.
  int last_closed();
  /// Turns CUPTI off, unless a later window has opened.
  void stop_lingering(int after);

  /// Returns whether the end of this instance closes the window.
  bool on_range_opened(std::string_view name);
  /// Whether a range that began at `start` and ends now was partly recorded.
  bool covers(std::int64_t start) const { return start <= recorded_until_.load(std::memory_order_relaxed); }

  /// Tells the trace that the open interval ends here, or, with `ended` false, that it goes on after all.
  void mark_end(bool ended);
  bool has_ended() const { return ended_; }
  bool has_opened() const { return intervals_ > 0; }

 private:
  void apply(bool wanted);

  std::mutex mutex_;  // Held across calls into CUPTI, so never taken in a buffer callback.
  Tracer* tracer_ = nullptr;
  bool wanted_ = false;
  bool on_ = false;
  std::atomic<bool> ended_{false};
  std::int64_t opened_at_ = 0;
  std::int64_t open_deadline_ = 0;  // On the steady clock; 0 is none.
  std::int64_t close_deadline_ = 0;
  std::atomic<int> intervals_{0};
  std::atomic<std::int64_t> recorded_until_{0};
  std::atomic<std::uint64_t> instances_{0};
};

}  // namespace whywait::injector
