#pragma once

#include <atomic>
#include <mutex>

#include "injector/cupti/devices.hpp"
#include "injector/cupti/tracer.hpp"
#include "injector/session/control.hpp"
#include "injector/session/withheld.hpp"
#include "injector/store/writer.hpp"

namespace whywait::injector {

/// The recording of this process: from the start of CUDA to its end, or block by block. A thread of its own makes CUPTI
/// flush, so the host's threads only ever wait for it with a deadline.
class Session {
 public:
  Session();

  void start();

  /// In place of start(), for blocks. Throws CannotTrace.
  void attach();
  bool has_cupti() const { return !tracer_->is_gone(); }
  bool is_between_blocks() const { return block_ended_ && is_finished() && writer_.has_ended(); }
  /// Returns the trace's path. Throws CannotTrace.
  std::string begin_block(const trace::Options& options, int number);
  void end_block();

  // These are safe in a signal handler.
  /// Asks for the trace to be completed and sealed.
  void request_finish(const char* ending);
  bool is_running() const { return phase_ == Phase::Running; }
  bool is_finished() const { return phase_ == Phase::Finished; }
  bool is_sealed() const { return sealed_ && !block_ended_; }
  /// Grows for as long as finishing gets on.
  std::uint64_t progress() const { return steps_ + (sealing_ ? Writer::progress() : 0); }
  /// Takes up recording again after an ending that did not happen.
  void resume();

  /// Completes the trace so far and leaves CUPTI to another profiler that is about to take it.
  void yield_cupti();

 private:
  enum class Phase : std::uint8_t { Running, Finishing, Finished };

  void start_tracer();
  void start_supervisor();
  void start_sampler() const;
  void subscribe();
  Identity identify(const trace::Options& options, int block, std::int64_t origin) const;
  void discard_leftover_records();
  void supervise();
  void tick();
  void finish_window();
  void show_withheld_work();
  void wait_for_work_in_flight(std::int64_t patience);
  void wait_for_queued_work();
  void finish();
  void remove_if_unused();
  std::string obey(char request);
  void wake() const;

  Buffers buffers_;
  Writer writer_;
  Withheld withheld_;
  DeviceSurvey devices_;
  ControlSocket control_;
  Tracer* tracer_ = nullptr;
  std::mutex flushing_;  // Keeps this session's calls into CUPTI from overlapping its release.
  std::atomic<int> wake_descriptor_{-1};
  std::atomic<Phase> phase_{Phase::Running};
  std::atomic<const char*> ending_{nullptr};
  std::atomic<std::uint64_t> steps_{0};
  std::atomic<bool> sealing_{false};
  std::atomic<bool> sealed_{false};
  std::atomic<bool> block_ended_{false};
  std::int64_t next_flush_ = 0;
  struct {
    int window = 0;
    Withheld::Extent issued;
    std::int64_t deadline = 0;
  } closing_;
  bool told_of_silence_ = false;
};

}  // namespace whywait::injector
