#include "injector/sampler/roster.hpp"

#include <unistd.h>

#include <algorithm>

#include "injector/events/thread_log.hpp"

namespace whywait::injector::sampler {

void Roster::update(Interpreter* interpreter) {
  former_.swap(threads_);
  admit(getpid());
  if (interpreter != nullptr) {
    interpreter->list_threads(python_threads_);
    admit(tid_of(interpreter->gil_holder().state));
  }
  for (const std::uint32_t tid : ThreadLog::living_callers()) admit(tid);
  for (const PythonThread& thread : python_threads_) admit(thread.tid);
  former_.clear();

  for (const auto& thread : threads_) {
    // The oldest, since a state made for a new thread names its maker until that thread starts.
    const auto own = std::find_if(python_threads_.begin(), python_threads_.end(),
                                  [&](const PythonThread& python) { return python.tid == thread->tid(); });
    const PythonThread python = own != python_threads_.end() ? *own : PythonThread{};
    if (python.state != thread->python.state) thread->rest.reset();
    thread->python = python;
  }
}

void Roster::admit(std::uint32_t tid) {
  const auto is_it = [&](const auto& thread) { return thread != nullptr && thread->tid() == tid; };
  if (tid == 0 || std::any_of(threads_.begin(), threads_.end(), is_it)) return;
  if (threads_.size() == kMostThreads) {
    has_left_out_threads_ = true;
    return;
  }
  const auto known = std::find_if(former_.begin(), former_.end(), is_it);
  threads_.push_back(known != former_.end() ? std::move(*known) : std::make_unique<WatchedThread>(tid));
}

std::uint32_t Roster::tid_of(Address state) const {
  for (const PythonThread& thread : python_threads_) {
    if (thread.state == state) return thread.tid;
  }
  return 0;
}

}  // namespace whywait::injector::sampler
