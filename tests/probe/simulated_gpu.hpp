#pragma once

#include <algorithm>
#include <map>

#include "probe/gpu.hpp"

namespace whywait::probe {

/// A GPU with known rules, for the experiments to discover. Rates are bytes per nanosecond.
class SimulatedGpu : public Gpu {
 public:
  int queues = 8;
  int copy_engines = 2;
  bool honours_priority = true;
  double pinned_up = 40;
  double pinned_down = 50;
  double pageable_up = 5;
  double pageable_down = 12;
  double two_way_share = 0.8;
  double latency_ns = 7'000;
  int disturb_every = 0;  // Every so many experiments take 10 ms longer.

  double time(const std::vector<Step>& steps, int awaited) override {
    stream_free_ = kernel_queue_free_ = copy_queue_free_ = engine_free_ = {};
    last_wave_ = 0;
    two_way_ = copy_engines > 1 && has(steps, Step::Work::Upload) && has(steps, Step::Work::Download);
    double all_done = 0;
    for (const Step& step : steps) {
      stream_free_[step.stream] = step.work == Step::Work::Kernel ? kernel_end(step) : copy_end(step);
      all_done = std::max(all_done, stream_free_[step.stream]);
    }
    const bool disturbed = disturb_every > 0 && ++experiments_ % disturb_every == 0;
    return (awaited == kAllStreams ? all_done : stream_free_[awaited]) + latency_ns + (disturbed ? 1e7 : 0);
  }

 private:
  static bool has(const std::vector<Step>& steps, Step::Work work) {
    return std::any_of(steps.begin(), steps.end(), [&](const Step& step) { return step.work == work; });
  }

  double kernel_end(const Step& step) {
    double& queue_free = kernel_queue_free_[step.stream % queues];
    const bool jumps = honours_priority && step.stream == kUrgentStream;
    const double start = std::max({stream_free_[step.stream], queue_free, jumps ? 0 : last_wave_});
    queue_free = start;
    if (step.waves > 0) last_wave_ = start + (step.waves - 1) * step.block_ns;
    return start + std::max(step.waves, 1) * step.block_ns;
  }

  double copy_end(const Step& step) {
    const bool up = step.work == Step::Work::Upload;
    const int engine = up || copy_engines == 1 ? 0 : 1;
    const double pinned_rate = (up ? pinned_up : pinned_down) * (two_way_ ? two_way_share : 1);
    const double rate = step.pinned ? pinned_rate : (up ? pageable_up : pageable_down);
    const double duration = static_cast<double>(step.bytes) / rate;
    double& queue_free = copy_queue_free_[engine * kStreams + step.stream % queues];
    const double ready = std::max(stream_free_[step.stream], queue_free);
    // With an engine per direction no experiment has two copies ready for one engine at once.
    const double start = copy_engines == 1 ? std::max(ready, engine_free_[engine]) : ready;
    return queue_free = engine_free_[engine] = start + duration;
  }

  std::map<int, double> stream_free_, kernel_queue_free_, copy_queue_free_, engine_free_;
  double last_wave_ = 0;
  bool two_way_ = false;
  int experiments_ = 0;
};

}  // namespace whywait::probe
