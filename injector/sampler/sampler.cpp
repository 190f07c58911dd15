#include "injector/sampler/sampler.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <utility>

#include "injector/events/facts.hpp"
#include "injector/sampler/children.hpp"
#include "injector/sampler/observer.hpp"
#include "injector/sampler/pace.hpp"

namespace whywait::injector::sampler {
namespace {

std::atomic<const PythonImage*> python_image{nullptr};
std::atomic<int> blindfolds{0};

void announce_no_samples(const std::string& reason) {
  announce("no_host_samples", "The host is not sampled, so its time has no lines: " + reason, Effect::Lasting);
}

class Sampler {
 public:
  Sampler(int cpus, bool with_stacks) : observer_(with_stacks), pace_(cpus) {}

  [[noreturn]] void run() {
    std::int64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    while (true) {
      shielded([&] { take_round(); });
      const std::int64_t before = std::exchange(cpu_time, read_clock(CLOCK_THREAD_CPUTIME_ID));
      nap(pace_.sleep_after(cpu_time - before));
    }
  }

 private:
  void take_round() {
    const std::uint64_t last_window = std::exchange(round_.window, log_.wait_for_window());
    round_.samples.clear();
    round_.children.clear();
    if (blindfolds == 0) observer_.sample_all(python_image, round_.samples);
    if (blindfolds != 0) round_.samples.clear();
    // A stall in the middle of a round is a hole before some of its samples, and after others.
    const std::int64_t last_end = std::exchange(end_, steady_now());
    const bool was_late = std::exchange(is_late_, pace_.is_hole(end_ - last_end) && round_.window == last_window);
    round_.interval_ns = round_.window != last_window || is_late_ || was_late ? 0 : end_ - last_end;
    children_.survey(observer_.roster(), round_.children);
    tell_of_limits();
    log_.add(round_);
  }

  void tell_of_limits() {
    const Roster& roster = observer_.roster();
    if (roster.has_left_out_threads() && !std::exchange(told_of_threads_, true)) {
      note_for_good("unsampled_threads", "Only " + std::to_string(Roster::kMostThreads) +
                                             " threads were sampled at a time, so some host time may have no line.");
    }
    const auto is_veiled = [](const auto& thread) { return thread->is_veiled(); };
    if (std::any_of(roster.threads().begin(), roster.threads().end(), is_veiled) &&
        !std::exchange(told_of_states_, true)) {
      announce("no_sampled_states",
               "Samples of the host do not say what a blocked thread waits for: this process may not read "
               "/proc/self/task/*/syscall. Allow that in its sandbox.",
               Effect::Lasting);
    }
  }

  SampleLog& log_ = immortal<SampleLog>();
  Observer observer_;
  Children children_;
  Pace pace_;
  Round round_;
  std::int64_t end_ = 0;  // Of the last round, on the steady clock.
  bool is_late_ = false;
  bool told_of_threads_ = false;
  bool told_of_states_ = false;
};

}  // namespace

Blindfold::Blindfold() { ++blindfolds; }

Blindfold::~Blindfold() { --blindfolds; }

void look_for_python() {
  if (python_image != nullptr) return;
  if (const std::optional<PythonImage> found = PythonImage::find()) python_image = new PythonImage(*found);
}

void start(int cpus, bool with_stacks) {
  const auto tid = static_cast<std::uint32_t>(syscall(SYS_gettid));
  if (!WatchedThread(tid).activity())
    return announce_no_samples("this process may not read /proc/self/task. Allow that in its sandbox.");
  if (access(thread_path(tid, "children").c_str(), R_OK) != 0)
    note_for_good("no_children",
                  "Child processes, such as a DataLoader's workers, were not seen: /proc does not list them.");
  try {
    look_for_python();
    start_thread("whywait-sampler", [cpus, with_stacks] { Sampler(cpus, with_stacks).run(); });
  } catch (const std::system_error&) {
    announce_no_samples("no thread can be started. Raise `ulimit -u`.");
  }
}

}  // namespace whywait::injector::sampler
