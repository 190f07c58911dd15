#pragma once

#include <map>
#include <random>

#include "tests/analysis/simulated_gpu.hpp"

namespace whywait::testing {

/// A simulated Python program. It knows what its threads do at every moment, and `finish` samples that as the recorder
/// would. Frames are written "file:line:function", outermost first; a relative file is an installed package's.
class SimulatedPython {
 public:
  using Frames = std::vector<std::string>;

  SimulatedPython();

  /// The main thread does this outside CUDA.
  void run(const Frames& frames, Time length, model::HostState state = model::HostState::Running,
           ThreadId holder = kNone);
  /// Another thread does this throughout.
  ThreadId beside(const Frames& frames);
  /// A launch with the host work that leads up to it. `native` is the framework's function that makes the call.
  void launch(const Frames& frames, const std::string& kernel, Time length, const std::string& native = "at::mm");
  /// A copy and the wait for it, as PyTorch makes them.
  void blocking_copy(const Frames& frames, model::OpKind kind, std::uint64_t bytes, const std::string& native);
  void item(const Frames& frames) { blocking_copy(frames, model::OpKind::D2H, 4, "at::native::item"); }
  Index stack_of(const Frames& frames, const std::string& native);
  /// So many child processes run for this share of the time.
  void workers(int count, double busy) { workers_ = {count, busy}; }

  /// Runs `body` in a range named "step".
  template <typename Body>
  SimulatedPython& steps(int count, const Body& body) {
    for (int step = 0; step < count; ++step) {
      const Time start = gpu.now();
      body(step);
      gpu.range("step", start);
    }
    return *this;
  }

  /// With a period of 0 the spans are exact, as a profiler's are.
  model::Process finish(Time period = kMs);

  SimulatedGpu gpu;

 private:
  void claim_calls(CallId first, Time start, const Frames& frames, const std::string& native);

  std::map<std::pair<Frames, std::string>, Index> stacks_;
  std::vector<model::HostSpan> truth_, besides_;
  std::pair<int, double> workers_;
};

}  // namespace whywait::testing
