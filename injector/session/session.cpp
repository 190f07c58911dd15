#include "injector/session/session.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "injector/cupti/calls.hpp"
#include "injector/cupti/driver.hpp"
#include "injector/events/facts.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/descriptors.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/log.hpp"
#include "injector/sampler/cpus.hpp"
#include "injector/sampler/sampler.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/window.hpp"
#include "trace/control.hpp"

namespace whywait::injector {
namespace {

constexpr int kTickMilliseconds = 20;
constexpr std::int64_t kFlushPeriod = 500 * kMillisecond;
constexpr std::int64_t kLongestLingering = 10 * kSecond;
constexpr std::int64_t kStopPatience = 2 * kSecond;

}  // namespace

Session::Session() : writer_(buffers_), withheld_(buffers_) {}

void Session::start() {
  const std::int64_t origin = now();
  start_tracer();
  if (settings().options.paused) control_.listen();
  cover_signals();  // Before there is a file that one could leave half made.
  try {
    writer_.start(settings().options, identify(settings().options, 0, origin), origin);
    start_supervisor();
  } catch (...) {
    uncover_signals();  // There is no thread for them to wait for.
    throw;
  }
  start_sampler();
}

// Without CUPTI a trace is still written, so that the report can say why it is empty.
void Session::start_tracer() {
  try {
    if (const std::string other = displaced_injection(); !other.empty()) {
      throw CannotTrace("other_profiler", "Another tool is injected (" + other + "). Run the program without it.");
    }
    load_cupti(settings().options.cupti, driver().version);
    subscribe();
    immortal<Window>().attach(*tracer_);
  } catch (const CannotTrace& problem) {
    announce(problem.code, std::string("Nothing is recorded. ") + problem.what(), Effect::Incomplete);
    immortal<Window>().close_for_good();
  }
}

void Session::subscribe() {
  tracer_ = &Tracer::subscribe(buffers_, [](bool start) {
    if (!settings().options.profiler_api) return;
    if (start) immortal<Window>().open();
    if (!start) immortal<Window>().close();
  });
}

Identity Session::identify(const trace::Options& options, int block, std::int64_t origin) const {
  Identity identity = identify_process(options, block);
  identity.numbers.emplace_back("origin_ns", origin);
  identity.numbers.emplace_back("cpus", sampler::usable_cpus());
  if (driver().version != 0) identity.numbers.emplace_back("driver_version", driver().version);
  if (cupti().is_loaded()) {
    identity.texts.emplace_back("cupti_path", cupti().path);
    identity.numbers.emplace_back("cupti_version", cupti().version);
  }
  if (tracer_ != nullptr) identity.numbers.emplace_back("timestamps_on_host", tracer_->has_timestamps_on_host());
  return identity;
}

void Session::start_supervisor() {
  if (wake_descriptor_ < 0) wake_descriptor_ = mark_as_own(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  start_thread("whywait", [this] { supervise(); });
}

void Session::start_sampler() const {
  if (tracer_ != nullptr && settings().options.host_samples)
    sampler::start(sampler::usable_cpus(), settings().options.stacks);
}

void Session::supervise() {
  while (true) {
    if (Phase phase = phase_; phase == Phase::Finishing) {
      shielded([&] { finish(); });
      sealed_ = true;
      phase_.compare_exchange_strong(phase, Phase::Finished);
    } else if (phase == Phase::Running) {
      if (sealed_) {
        immortal<Window>().mark_end(false);
        writer_.unseal();
        sealed_ = false;
      }
      shielded([&] { tick(); });
    }
    pollfd watched[] = {{if_own(wake_descriptor_), POLLIN, 0}, {sealed_ ? -1 : control_.descriptor(), POLLIN, 0}};
    poll(watched, 2, kTickMilliseconds);
    if (eventfd_t ignored = 0; watched[0].revents == POLLIN) eventfd_read(if_own(wake_descriptor_), &ignored);
    if (watched[1].revents == POLLIN) shielded([&] { control_.serve([&](char request) { return obey(request); }); });
  }
}

void Session::tick() {
  if (tracer_ == nullptr) return;
  if (writer_.wants_no_more() || tracer_->is_gone()) immortal<Window>().close_for_good();
  immortal<Window>().tick();
  if (tracer_->is_lingering() && !block_ended_) finish_window();
  if (tracer_->has_context()) devices_.update();
  if (steady_now() < next_flush_) return;
  next_flush_ = steady_now() + kFlushPeriod;
  const std::lock_guard lock(flushing_);
  tracer_->flush();
  show_withheld_work();
}

void Session::finish_window() {
  const std::lock_guard lock(flushing_);
  const int window = immortal<Window>().last_closed();
  tracer_->flush();
  if (closing_.window != window) closing_ = {window, withheld_.extent(), steady_now() + kLongestLingering};
  if (steady_now() > closing_.deadline || withheld_.count_unfinished(closing_.issued) == 0)
    immortal<Window>().stop_lingering(window);
}

// A hung job is usually ended by SIGKILL, which would take all that CUPTI holds with it.
void Session::show_withheld_work() {
  const std::int64_t timeout = settings().options.hang_timeout_ns;
  if (tracer_->is_gone() || !withheld_.show(writer_.last_work(), timeout) || std::exchange(told_of_silence_, true))
    return;
  warn("No GPU work was issued or finished for " + std::to_string((timeout + kSecond - 1) / kSecond) +
       " s. Until it ends, the trace has what is running or queued as unfinished.");
}

void Session::wait_for_work_in_flight(std::int64_t patience) {
  const std::int64_t deadline = steady_now() + patience;
  for (tracer_->flush(); buffers_.lent() > 0 && !tracer_->is_gone() && steady_now() < deadline; tracer_->flush()) {
    nap(5 * kMillisecond);
    ++steps_;
  }
}

void Session::wait_for_queued_work() {
  const std::int64_t patience = settings().options.exit_patience_ns;
  const auto may_wait = [&] {
    return !std::string_view(ending_.load()).starts_with("SIG") && !has_gpu_faulted() && !tracer_->is_gone();
  };
  if (buffers_.lent() == 0 || !may_wait()) return;
  const Withheld::Extent issued = withheld_.extent();
  std::size_t left = withheld_.count_unfinished(issued);
  for (std::int64_t since = steady_now(); left > 0 && may_wait() && steady_now() - since < patience; ++steps_) {
    nap(20 * kMillisecond);
    tracer_->flush();
    const std::size_t before = std::exchange(left, withheld_.count_unfinished(issued));
    if (left < before) since = steady_now();
  }
}

void Session::finish() {
  debug("Finishing");
  writer_.expect_final_flush();
  if (tracer_ != nullptr) {
    const std::lock_guard lock(flushing_);
    wait_for_work_in_flight(50 * kMillisecond);
    wait_for_queued_work();
    debug("Buffers still held: " + std::to_string(buffers_.lent()));
    tracer_->force_flush();
    if (block_ended_) tracer_->stop_lingering();
    ++steps_;
    if (tracer_->has_context()) devices_.update();
    if (!immortal<Window>().has_opened() && !settings().options.starts_at_once()) {
      // Not for stderr: a paused server that was never asked to record has nothing to complain of.
      post(&Facts::notices,
           {now(), "no_window", "Nothing was recorded: the process ended before its capture window opened.", false});
    }
  }
  immortal<Window>().mark_end(true);
  sealing_ = true;
  writer_.seal(ending_);
  sealing_ = false;
  debug("Sealed");
  remove_if_unused();
}

// Launchers such as mpirun start CUDA only to count the GPUs. After a failed exec the file would be needed again.
void Session::remove_if_unused() {
  if (tracer_ == nullptr || tracer_->has_context() || immortal<Window>().has_ended() || settings().options.in_blocks ||
      ending_.load() == std::string_view("exec"))
    return;
  unlink(writer_.path().c_str());
}

std::string Session::obey(char request) {
  if (request == trace::kStartRequest) {
    if (writer_.wants_no_more() || !immortal<Window>().open()) {
      return trace::kRefused + std::string("it can record no more; its stderr says why");
    }
  } else if (request == trace::kStopRequest) {
    immortal<Window>().close();
    const std::int64_t deadline = steady_now() + kStopPatience;
    for (; tracer_ != nullptr && tracer_->is_lingering() && steady_now() < deadline; nap(5 * kMillisecond))
      finish_window();
    const std::lock_guard lock(flushing_);
    if (tracer_ != nullptr) wait_for_work_in_flight(deadline - steady_now());
  } else {
    return trace::kRefused + std::string("it runs another version of whywait");
  }
  writer_.commit();
  const std::string path = writer_.path();
  return path.empty() ? trace::kRefused + std::string("it has no trace; its stderr says why") : trace::kAccepted + path;
}

void Session::yield_cupti() {
  const std::lock_guard lock(flushing_);
  if (tracer_ == nullptr || tracer_->is_gone()) return;
  if (block_ended_) {
    tracer_->force_flush();
    return tracer_->release();
  }
  if (!is_running()) return;
  immortal<Window>().close_for_good();
  wait_for_work_in_flight(kSecond);
  tracer_->force_flush();
  tracer_->release();
  announce("takeover",
           "Another profiler (such as torch.profiler) took CUPTI over, so GPU work from then on is missing from "
           "the trace. Run the program without it.",
           Effect::Incomplete);
  writer_.commit();  // The kernel names in the queued records belong to CUPTI.
}

void Session::request_finish(const char* ending) {
  ending_ = ending;
  if (Phase running = Phase::Running; phase_.compare_exchange_strong(running, Phase::Finishing)) wake();
}

void Session::resume() {
  if (block_ended_) return;
  phase_ = Phase::Running;
  wake();
}

void Session::wake() const { eventfd_write(if_own(wake_descriptor_), 1); }

}  // namespace whywait::injector
