#include "injector/session/window.hpp"

#include <limits>

#include "injector/cupti/tracer.hpp"
#include "injector/events/facts.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/sampler/sample_log.hpp"

namespace whywait::injector {

void Window::attach(Tracer& tracer) {
  const trace::Options& options = settings().options;
  const std::lock_guard lock(mutex_);
  tracer_ = &tracer;
  ended_ = false;
  if (options.delay_ns != 0) open_deadline_ = steady_now() + options.delay_ns;
  apply(wanted_ || options.starts_at_once());
}

void Window::apply(bool wanted) {
  wanted_ = wanted && !ended_;
  if (tracer_ == nullptr || wanted_ == on_) return;
  if (wanted_) {
    try {
      opened_at_ = now();
      tracer_->enable();
    } catch (const CannotTrace& problem) {
      announce(problem.code, std::string("Recording cannot start. ") + problem.what(), Effect::Incomplete);
      tracer_->disable();
      ended_ = true;
      return;
    }
    const std::int64_t duration = settings().options.duration_ns;
    close_deadline_ = duration == 0 ? 0 : steady_now() + duration;
    recorded_until_ = std::numeric_limits<std::int64_t>::max();
    post(&Facts::captures, {++intervals_, opened_at_, std::nullopt});
    immortal<sampler::SampleLog>().set_window_open(true);
  } else {
    immortal<sampler::SampleLog>().set_window_open(false);
    recorded_until_ = now();
    tracer_->disable();
    close_deadline_ = 0;
    post(&Facts::captures, {intervals_, opened_at_, recorded_until_.load()});
  }
  on_ = wanted_;
}

bool Window::open() {
  const std::lock_guard lock(mutex_);
  apply(true);
  return !ended_;
}

void Window::close() {
  const std::lock_guard lock(mutex_);
  apply(false);
}

void Window::close_for_good() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  apply(false);
}

void Window::tick() {
  const std::lock_guard lock(mutex_);
  if (open_deadline_ != 0 && steady_now() >= open_deadline_) {
    open_deadline_ = 0;
    apply(true);
  }
  if (close_deadline_ != 0 && steady_now() >= close_deadline_) apply(false);
}

int Window::last_closed() {
  const std::lock_guard lock(mutex_);
  return on_ ? 0 : intervals_.load();
}

void Window::stop_lingering(int after) {
  const std::lock_guard lock(mutex_);
  if (after == intervals_) tracer_->stop_lingering();
}

bool Window::on_range_opened(std::string_view name) {
  const trace::Options& options = settings().options;
  if (options.range.empty() || name != options.range) return false;
  const std::uint64_t instance = ++instances_;
  if (instance == options.skip + 1) open();
  return options.take != 0 && instance == options.skip + options.take;
}

void Window::mark_end(bool ended) {
  const std::lock_guard lock(mutex_);
  immortal<sampler::SampleLog>().set_window_open(on_ && !ended);
  if (on_) post(&Facts::captures, {intervals_, opened_at_, ended ? std::optional(now()) : std::nullopt});
}

}  // namespace whywait::injector
