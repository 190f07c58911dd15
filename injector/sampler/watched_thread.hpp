#pragma once

#include <optional>

#include "injector/sampler/frame_chain.hpp"
#include "injector/sampler/sample_log.hpp"

namespace whywait::injector::sampler {

/// One of the host's threads, as the kernel shows it.
class WatchedThread {
 public:
  explicit WatchedThread(std::uint32_t tid);

  std::uint32_t tid() const { return tid_; }
  /// Nothing once it has ended.
  std::optional<std::int64_t> cpu_time() const;
  /// Nothing if it has ended, or /proc is closed to us.
  std::optional<Activity> activity();
  /// Whether activity() can tell only running from blocked.
  bool is_veiled() const { return is_veiled_; }
  void close_files();

  PythonThread python;  // Its state is 0 if it has none.
  std::vector<RawFrame> last_frames;

  /// A blocked thread stays as it was seen for as long as it uses no CPU time.
  struct Rest {
    Sight sight;
    std::int64_t cpu_time;
  };
  std::optional<Rest> rest;
  std::int64_t last_active = 0;  // On the steady clock.

 private:
  std::uint32_t tid_;
  ProcFile system_call_;
  ProcFile status_;
  bool is_veiled_ = false;
};

}  // namespace whywait::injector::sampler
