#pragma once

#include <cuda.h>

#include <string>
#include <vector>

// cuda.h maps this to a version that drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

#define WHYWAIT_QUOTED(name) #name
#define WHYWAIT_SYMBOL_OF(name) WHYWAIT_QUOTED(name)

/// Calls a driver function, which is looked up on first use. Throws if it fails.
#define WHYWAIT_CU(function, ...)                                                                              \
  do {                                                                                                         \
    static const auto entry =                                                                                  \
        reinterpret_cast<decltype(&(function))>(::whywait::probe::driver_symbol(WHYWAIT_SYMBOL_OF(function))); \
    ::whywait::probe::check_driver_call(entry(__VA_ARGS__), #function);                                        \
  } while (false)

namespace whywait::probe {

void* driver_symbol(const char* name);
void check_driver_call(CUresult status, const char* function);

struct GpuIdentity {
  std::string name;
  std::string uuid;
};

/// The GPUs that CUDA shows this process, by ordinal. Throws if there is no driver or no GPU.
std::vector<GpuIdentity> visible_gpus();

/// A GPU's primary context, made current, with the probe's kernel loaded. It all goes when the process ends.
class Context {
 public:
  explicit Context(int ordinal);

  static CUstream new_stream(bool urgent = false);
  /// Launches blocks that each run for `block_ns`: `waves` times as many as fit on the GPU, or one.
  void launch(CUstream stream, double block_ns, int waves = 0) const;

 private:
  CUfunction spin_ = nullptr;
  int blocks_per_wave_ = 0;
};

double host_clock_ns();

}  // namespace whywait::probe
