#include "injector/host/guest.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace whywait::injector {
namespace {

std::mutex shared_state_mutex;
std::atomic<pid_t> recording_pid{0};
std::atomic<bool> forked_copy{false};

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::mutex& shared_mutex() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { shared_state_mutex.lock(); }, [] { shared_state_mutex.unlock(); },
                     [] {
                       shared_state_mutex.unlock();
                       forked_copy = recording_pid != 0;
                     });
  return shared_state_mutex;
}

void claim_process() {
  shared_mutex();
  recording_pid = getpid();
}

bool is_recording_process() { return recording_pid == getpid() && !is_forked_copy(); }

bool is_forked_copy() { return forked_copy.load(std::memory_order_relaxed); }

void start_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked inherited;
  std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    shielded(body);
  }).detach();
}

}  // namespace whywait::injector
