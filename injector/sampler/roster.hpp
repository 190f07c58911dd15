#pragma once

#include <memory>
#include <vector>

#include "injector/sampler/watched_thread.hpp"

namespace whywait::injector::sampler {

/// Which threads are sampled: the main one, the GIL's holder, those that use CUDA, and Python's, in that order.
class Roster {
 public:
  static constexpr std::size_t kMostThreads = 64;

  /// `interpreter` may be null.
  void update(Interpreter* interpreter);

  const std::vector<std::unique_ptr<WatchedThread>>& threads() const { return threads_; }
  bool has_left_out_threads() const { return has_left_out_threads_; }
  /// Of the thread with this Python state, as of the last update; otherwise 0.
  std::uint32_t tid_of(Address state) const;

 private:
  void admit(std::uint32_t tid);

  std::vector<std::unique_ptr<WatchedThread>> threads_;
  std::vector<std::unique_ptr<WatchedThread>> former_;
  std::vector<PythonThread> python_threads_;
  bool has_left_out_threads_ = false;
};

}  // namespace whywait::injector::sampler
