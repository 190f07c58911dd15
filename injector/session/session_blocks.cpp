// The part of Session that writes one trace for each block.

#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "injector/host/guest.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/session.hpp"
#include "injector/session/window.hpp"

namespace whywait::injector {

void Session::attach() {
  phase_ = Phase::Finished;
  block_ended_ = true;
  if (tracer_ == nullptr) subscribe();
  start_supervisor();
  start_sampler();
}

void Session::discard_leftover_records() {
  const std::lock_guard lock(flushing_);
  tracer_->stop_lingering();
  tracer_->force_flush();
  while (buffers_.queued() > 0) buffers_.recycle(buffers_.next().data);
  buffers_.take_discarded();
}

std::string Session::begin_block(const trace::Options& options, int number) {
  discard_leftover_records();
  const std::int64_t origin = now();
  tracer_->describe_what_exists();
  writer_.start(options, identify(options, number, origin), origin);
  if (writer_.path().empty()) {
    writer_.seal(Writer::kBlockEnding);  // If it is only slow.
    const std::string failure = writer_.failure();
    throw CannotTrace("no_trace", !failure.empty() ? failure
                                                   : "The disk did not answer for " + options.output +
                                                         ". Give record() a local directory.");
  }
  devices_ = DeviceSurvey();
  told_of_silence_ = false;
  immortal<Window>().attach(*tracer_);
  sealed_ = block_ended_ = false;
  phase_ = Phase::Running;
  immortal<Window>().open();
  return writer_.path();
}

void Session::end_block() {
  block_ended_ = true;
  immortal<Window>().close();
  finish_trace(Writer::kBlockEnding);
  // An exec that failed in another thread may have sealed it under its own name.
  if (is_finished()) writer_.seal(Writer::kBlockEnding);
}

}  // namespace whywait::injector
