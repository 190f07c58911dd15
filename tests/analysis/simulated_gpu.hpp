#pragma once

#include <string>

#include "analyzer/analysis/analyze.hpp"

namespace whywait::testing {

using model::Index;
using model::kNone;
using model::Time;

inline constexpr Time kUs = 1'000, kMs = 1'000'000;
inline constexpr std::uint64_t kMiB = 1 << 20;

/// Makes simulated traces. It shares no code with the replay: each operation is placed as soon as it is issued, after
/// whatever was issued before it on the things that it needs. Every call's site is "app.cu" and the line given.
class SimulatedGpu {
 public:
  static constexpr int kSms = 100;
  static constexpr Index kDefaultStream = 0;
  static constexpr Time kCall = 4 * kUs, kDispatch = 2 * kUs;
  static constexpr double kPinnedRate = 20, kPageableRate = 5;  // Bytes per nanosecond.

  explicit SimulatedGpu(int copy_engines = 2, Index connections = 32);

  Index stream(model::StreamKind kind = model::StreamKind::NonBlocking, int priority = 0);
  /// Later calls are made by this thread, from the moment that the current one has reached.
  void switch_thread(Index thread);
  void host(Time length) { now_ += length; }
  Time now() const { return now_; }

  /// With `waves` 0 it takes one SM; otherwise it fills the GPU with that many waves of blocks.
  Index kernel(int line, Index stream, const std::string& name, Time length, int waves = 0);
  Index upload(int line, Index stream, std::uint64_t bytes, bool pinned = true);
  Index download(int line, Index stream, std::uint64_t bytes, bool pinned = true);
  Index record(int line, Index stream);
  void wait(int line, Index stream, Index record);
  void sync(int line, Index stream);
  void device_sync(int line);
  void poll(int line, Index stream);
  void free(int line);
  /// A call that takes this long and waits for nothing.
  Index call(int line, const std::string& api, model::ApiKind kind, Time length, Index stream = kNone);
  void range(const std::string& name, Time start);

  /// Runs `body` in a range named "step", closed by a device sync at line 99.
  template <typename Body>
  SimulatedGpu& steps(int count, Body body) {
    for (int step = 0; step < count; ++step) {
      const Time start = now_;
      body(step);
      device_sync(99);
      range("step", start);
      host(kUs);
    }
    return *this;
  }

  model::Process& draft() { return process_; }
  /// Sorts the tables as an importer does. The tracer's cost is zero.
  model::Process finish();

 private:
  Index copy(int line, Index stream, model::OpKind kind, std::uint64_t bytes, bool pinned);
  Index place(model::Operation op, Time length, Time earliest);
  Time ready(Index stream) const;
  void return_after(Time moment);

  model::Process process_;
  Index connections_;
  Index thread_ = 0;
  Time now_ = kMs;
  std::vector<Time> stream_end_, recorded_;
  std::array<Time, 96> channel_start_{};
  std::array<Time, 2> engine_end_{};
  Time sms_full_until_ = 0;
  int sms_priority_ = 0;
};

}  // namespace whywait::testing
