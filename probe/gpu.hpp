#pragma once

#include <cstddef>
#include <vector>

namespace whywait::probe {

/// Streams 0 to kStreams - 1 have the normal priority. No GPU has more hardware queues than this.
inline constexpr int kStreams = 32;
inline constexpr int kUrgentStream = kStreams;
inline constexpr int kAllStreams = -1;
inline constexpr std::size_t kLargestCopy = std::size_t{64} << 20;

/// One operation of an experiment.
struct Step {
  enum class Work { Kernel, Upload, Download };

  Work work = Work::Kernel;
  int stream = 0;
  std::size_t bytes = 0;
  bool pinned = true;
  double block_ns = 0;  // How long each block of a kernel runs.
  int waves = 0;        // How many times its blocks fill the GPU; 0 for a single block.
};

/// What the experiments need of a GPU.
class Gpu {
 public:
  virtual ~Gpu() = default;
  /// Issues the steps in order on an idle GPU. Returns the nanoseconds until the awaited stream has finished.
  virtual double time(const std::vector<Step>& steps, int awaited) = 0;
};

}  // namespace whywait::probe
