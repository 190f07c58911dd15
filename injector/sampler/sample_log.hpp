#pragma once

#include <condition_variable>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "injector/sampler/system_calls.hpp"
#include "injector/stacks/stacks.hpp"

namespace whywait::injector::sampler {

/// What one thread was seen doing.
struct Sight {
  std::uint32_t tid = 0;
  trace::HostState state = trace::HostState::Running;
  stacks::StackId stack = stacks::kNoStack;
  int system_call = kNoSystemCall;
  std::uint32_t holder = 0;  // The tid of the GIL's.

  bool operator==(const Sight&) const = default;
};

struct Sample {
  std::int64_t time = 0;
  Sight sight;
};

/// Equal samples of consecutive rounds.
struct Run {
  std::int64_t id = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t count = 0;
  Sight sight;
};

struct Child {
  std::int64_t time = 0;
  int pid = 0;
  std::string name;
  std::int64_t cpu_ns = 0;
};

struct Round {
  std::uint64_t window = 0;      // What wait_for_window() returned before it began.
  std::int64_t interval_ns = 0;  // Since the round before; 0 after a hole.
  std::vector<Sample> samples;
  std::vector<Child> children;
};

/// Samples on their way to the writer, and the switch that lets the sampler take them.
class SampleLog {
 public:
  struct News {
    std::vector<Run> runs;  // One that goes on comes again, under the same id.
    std::vector<Child> children;
    std::int64_t mean_period_ns = 0;  // 0 until there have been two rounds in a row.
  };

  /// Nothing is added once this has turned it off.
  void set_window_open(bool open);
  /// Returns a number that is new for each window.
  std::uint64_t wait_for_window();

  /// Dropped if the writer is too far behind.
  void add(const Round& round);
  News take();
  /// Between two traces.
  void clear();

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  std::uint64_t window_ = 0;  // Odd while one is open.
  std::vector<Run> open_;
  std::vector<Run> continued_;  // Only to spare add() an allocation.
  bool has_open_grown_ = false;
  News news_;
  std::int64_t last_id_ = 0;
  std::int64_t intervals_ = 0;
  std::int64_t intervals_ns_ = 0;
};

}  // namespace whywait::injector::sampler
