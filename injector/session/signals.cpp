#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "injector/cupti/calls.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/session/endings.hpp"

namespace whywait::injector {
namespace {

constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> pending_signal{0};

const char* pending_signal_name() {
  return pending_signal == SIGINT ? "SIGINT" : pending_signal == SIGTERM ? "SIGTERM" : "SIGHUP";
}

void die_of(int number) {
  struct sigaction fatal {};
  fatal.sa_handler = SIG_DFL;
  sigaction(number, &fatal, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
}

/// Returns false if it cannot.
bool signal_again_shortly(int number) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = number;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  const itimerspec shortly{.it_value = {.tv_nsec = kMillisecond}};
  int timer = 0;
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &shortly, nullptr) == 0;
}

void on_ending_signal(int number);

bool is_covered(int number) {
  struct sigaction current {};
  return sigaction(number, nullptr, &current) == 0 && current.sa_handler == on_ending_signal;
}

// The signal may have stopped this thread inside the driver or malloc, holding a lock that the flush needs. If nothing
// moves, the thread runs on until it leaves its CUDA call, or for a moment, and is stopped again there.
void on_ending_signal(int number) {
  if (!is_covered(number)) return;  // A later handler passed it on, and decides what happens.
  if (!is_recording_process()) return die_of(number);
  const int saved = errno;
  int none = 0;
  pending_signal.compare_exchange_strong(none, number);
  run_after_each_call([](const Api&, int) {
    finish_trace(pending_signal_name());
    die_of_pending_signal();
  });
  if (finish_trace(pending_signal_name(), 50 * kMillisecond) || !signal_again_shortly(number)) die_of_pending_signal();
  errno = saved;
}

bool is_watched(int number) {
  return std::find(std::begin(kEndingSignals), std::end(kEndingSignals), number) != std::end(kEndingSignals);
}

/// The first process of a container is not killed by a signal that it leaves at SIG_DFL.
bool stands_in_for(int number, sighandler_t handler) {
  return handler == SIG_DFL && is_watched(number) && is_recording_process() && getpid() != 1;
}

int hidden_sigaction(int number, const struct sigaction* wanted, struct sigaction* before) {
  struct sigaction ours {};
  ours.sa_handler = on_ending_signal;
  ours.sa_flags = SA_RESTART;
  sigfillset(&ours.sa_mask);
  const int result =
      sigaction(number, wanted != nullptr && stands_in_for(number, wanted->sa_handler) ? &ours : wanted, before);
  if (result == 0 && before != nullptr && before->sa_handler == on_ending_signal) *before = {};
  return result;
}

sighandler_t hidden_signal(int number, sighandler_t handler) {
  const sighandler_t before = signal(number, stands_in_for(number, handler) ? on_ending_signal : handler);
  return before == on_ending_signal ? SIG_DFL : before;
}

void cover_if_default(int number) {
  struct sigaction current {};
  if (sigaction(number, nullptr, &current) == 0 && stands_in_for(number, current.sa_handler)) {
    hidden_sigaction(number, &current, nullptr);
  }
}

/// A one-shot handler leaves SIG_DFL behind without any call, and then often raises its signal again.
int covered_raise(int number) {
  cover_if_default(number);
  return raise(number);
}

}  // namespace

void die_of_pending_signal() {
  if (const int number = pending_signal) die_of(number);
}

void cover_signals() {
  for (const int number : kEndingSignals) cover_if_default(number);
}

void uncover_signals() {
  for (const int number : kEndingSignals) {
    if (is_covered(number)) signal(number, SIG_DFL);
  }
  die_of_pending_signal();
}

std::vector<imports::Redirect> watch_signals() {
  cover_signals();
  return {{"sigaction", reinterpret_cast<void*>(hidden_sigaction)},
          {"signal", reinterpret_cast<void*>(hidden_signal)},
          {"raise", reinterpret_cast<void*>(covered_raise)}};
}

}  // namespace whywait::injector
