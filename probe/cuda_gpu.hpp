#pragma once

#include "probe/driver.hpp"
#include "probe/gpu.hpp"

namespace whywait::probe {

/// Runs experiments on a real GPU.
class CudaGpu : public Gpu {
 public:
  explicit CudaGpu(int ordinal);
  double time(const std::vector<Step>& steps, int awaited) override;

 private:
  /// Each direction has its own, so that the two can run at once.
  struct Buffers {
    Buffers();

    CUdeviceptr device = 0;
    void* pinned = nullptr;
    std::vector<char> pageable;
  };

  void issue(const Step& step);

  Context context_;
  Buffers up_;
  Buffers down_;
  std::vector<CUstream> streams_;
};

}  // namespace whywait::probe
