#pragma once

#include <string>

#include "analyzer/analysis/analyze.hpp"

namespace whywait::testing {

using model::CallId;
using model::Index;
using model::kNone;
using model::OpId;
using model::StreamId;
using model::Table;
using model::ThreadId;
using model::Time;

inline constexpr Time kUs = 1'000, kMs = 1'000'000;
inline constexpr std::uint64_t kMiB = 1 << 20;

/// Adds a row of what something is given.
Index add_given(model::Buffers& buffers, const std::vector<model::Use>& uses,
                const std::vector<std::uint32_t>& scalars = {});

/// Makes simulated traces. It shares no code with the replay: each operation is placed as soon as it is issued, after
/// whatever was issued before it on the things that it needs. Every call's site is "app.cu" and the line given.
class SimulatedGpu {
 public:
  static constexpr int kSms = 100;
  static constexpr StreamId kDefaultStream{0};
  static constexpr Time kCall = 4 * kUs, kDispatch = 2 * kUs;
  static constexpr double kPinnedRate = 20, kPageableRate = 5;  // Bytes per nanosecond.

  explicit SimulatedGpu(int copy_engines = 2, Index connections = 32);

  StreamId stream(model::StreamKind kind = model::StreamKind::NonBlocking, int priority = 0);
  /// Later calls are made by this thread, from the moment that the current one has reached.
  void switch_thread(ThreadId thread);
  void host(Time length) { now_ += length; }
  Time now() const { return now_; }

  /// With `waves` 0 it takes one SM; otherwise it fills the GPU with that many waves of blocks.
  OpId kernel(int line, StreamId stream, const std::string& name, Time length, int waves = 0);
  OpId upload(int line, StreamId stream, std::uint64_t bytes, bool pinned = true);
  OpId download(int line, StreamId stream, std::uint64_t bytes, bool pinned = true);
  CallId record(int line, StreamId stream);
  void wait(int line, StreamId stream, CallId record);
  void sync(int line, StreamId stream);
  void device_sync(int line);
  void poll(int line, StreamId stream);
  void free(int line);
  void free(int line, model::BufferId buffer);

  /// From the first of these on, the trace has buffers. An operation that is given nothing stays unknown.
  model::BufferId buffer(int line, model::BufferKind kind = model::BufferKind::Device, std::uint64_t bytes = 16 * kMiB);
  /// A kernel's pointer, or with `bytes` a side of a copy.
  model::Use at(model::BufferId buffer, model::Access access, std::uint64_t offset = 0, std::uint64_t bytes = 0) const;
  /// `scalars` stand for the hashes of a kernel's arguments, which the pointers are the first of.
  OpId give(OpId op, std::vector<model::Use> uses, const std::vector<std::uint32_t>& scalars = {});
  /// A copy of all of the smaller buffer.
  OpId copy(int line, StreamId stream, model::BufferId to, model::BufferId from);

  /// A call that takes this long and waits for nothing.
  CallId call(int line, const std::string& api, model::ApiKind kind, Time length, StreamId stream = kNone);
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
  OpId copy(int line, StreamId stream, model::OpKind kind, std::uint64_t bytes, bool pinned);
  Index stack_of(int line);
  OpId place(model::Operation op, Time length, Time earliest);
  Time ready(StreamId stream) const;
  void return_after(Time moment);

  model::Process process_;
  Index connections_;
  ThreadId thread_{0};
  Time now_ = kMs;
  Table<StreamId, Time> stream_end_;
  Table<CallId, Time> recorded_;
  std::array<Time, 96> channel_start_{};
  std::array<Time, 2> engine_end_{};
  Time sms_full_until_ = 0;
  int sms_priority_ = 0;
};

}  // namespace whywait::testing
