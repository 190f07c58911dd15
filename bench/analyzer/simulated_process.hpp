#pragma once

#include <sqlite3.h>

#include <map>
#include <optional>
#include <random>
#include <string>

namespace whywait::bench {

using Time = std::int64_t;
using Value = std::optional<std::int64_t>;
inline constexpr Value kNull;

inline constexpr int kKernels = 8;  // Rows of `launches`, from 1. They are small enough never to compete for SMs.
inline constexpr Time kDispatch = 1'500;
inline constexpr std::int64_t kBufferBytes = 256 << 10;
enum Api : std::uint8_t { kCopy = 1, kLaunch, kRecord, kWait, kSync, kCreateStream, kDestroyStream };

struct Thread {
  std::int64_t id = 0;
  Time now = 1'000'000;
};

/// A call that has been made, and when it returned.
struct Issue {
  std::int64_t correlation = 0;
  Time time = 0;
};

/// Writes the trace of a simulated process with one GPU.
class SimulatedProcess {
 public:
  explicit SimulatedProcess(const char* path);
  SimulatedProcess(const SimulatedProcess&) = delete;
  ~SimulatedProcess();

  void run(const char* sql) { check(sqlite3_exec(database_, sql, nullptr, nullptr, nullptr)); }
  void insert(const std::string& table, std::initializer_list<Value> row);

  Time about(Time typical) { return typical + static_cast<Time>(random_() % (typical / 5)); }

  Thread add_thread();
  std::int64_t add_stream();
  /// Makes buffers that follow each other, and returns the first. The outer two are pinned. The list of addresses that
  /// has a buffer's number reads it and writes the next: by a copy if one of the two is pinned, or else by a kernel.
  std::int64_t add_buffers(int count, Time made);

  Issue call(Thread& thread, Api api, Time duration, Value stack, Value reads = kNull);
  /// Makes one stream wait for another, by an event.
  void chain(Thread& thread, std::int64_t from, std::int64_t to);
  void sync(Thread& thread, std::int64_t stream, Time work_done);
  /// Returns its end.
  Time run_kernel(const Issue& issue, std::int64_t stream, std::int64_t channel, int kernel, Time ready);

 private:
  void check(int code) const;

  sqlite3* database_ = nullptr;
  std::map<std::string, sqlite3_stmt*> inserts_;
  std::mt19937_64 random_{1};
  std::int64_t correlation_ = 0, threads_ = 0, streams_ = 0, buffers_ = 0;
};

struct Workload {
  std::int64_t threads = 8;
  std::int64_t steps = 0;      // Of all threads together.
  bool fresh_buffers = false;  // Whether each step allocates its own, and keeps them.
};
inline constexpr int kOperationsPerStep = kKernels + 2, kBuffersPerStep = kOperationsPerStep + 1;

/// Each thread drives a copy stream and a compute stream. A step uploads, runs the kernels behind an event, downloads
/// behind another, and syncs. The threads share one copy engine per direction, which serves copies in the order in
/// which they become ready. Each operation reads one buffer and writes the next, and all of them are looked at.
void simulate_steps(SimulatedProcess& process, Workload workload);

/// One thread makes a stream for each task, runs the kernels on it, joins it into the main stream by an event, and
/// destroys it. The main stream runs nothing until all have joined.
void simulate_tasks(SimulatedProcess& process, std::int64_t tasks);

}  // namespace whywait::bench
