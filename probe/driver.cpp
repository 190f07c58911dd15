#include "probe/driver.hpp"

#include <dlfcn.h>

#include <chrono>
#include <stdexcept>

#include "analyzer/model/text.hpp"

namespace whywait::probe {
namespace {

constexpr int kThreadsPerBlock = 256;

constexpr const char* kSpinPtx = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 p_duration) {
  .reg .pred done;
  .reg .u64 duration, now, deadline;
  ld.param.u64 duration, [p_duration];
  setp.eq.u64 done, duration, 0;
  @done ret;
  mov.u64 now, %globaltimer;
  add.u64 deadline, now, duration;
AGAIN:
  mov.u64 now, %globaltimer;
  setp.ge.u64 done, now, deadline;
  @!done bra AGAIN;
  ret;
}
)";

void* open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    throw std::runtime_error(
        format("no NVIDIA driver found ({}). Run the probe on the machine with the GPU.", dlerror()));
  }
  return library;
}

std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const library = open_driver();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw std::runtime_error(format("this NVIDIA driver is too old: it lacks {}", name));
  return symbol;
}

void check_driver_call(CUresult status, const char* function) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_STUB_LIBRARY) {
    throw std::runtime_error("CUDA finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.");
  }
  const char* reason = nullptr;
  reinterpret_cast<decltype(&cuGetErrorString)>(driver_symbol("cuGetErrorString"))(status, &reason);
  throw std::runtime_error(format("{} failed: {}", function, reason != nullptr ? reason : "unknown error"));
}

std::vector<GpuIdentity> visible_gpus() {
  int count = 0;
  WHYWAIT_CU(cuInit, 0);
  WHYWAIT_CU(cuDeviceGetCount, &count);
  std::vector<GpuIdentity> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    char name[256] = {};
    CUuuid uuid = {};
    WHYWAIT_CU(cuDeviceGet, &device, ordinal);
    WHYWAIT_CU(cuDeviceGetName, name, sizeof name - 1, device);
    WHYWAIT_CU(cuDeviceGetUuid, &uuid, device);
    gpus.push_back({name, uuid_text(uuid)});
  }
  return gpus;
}

Context::Context(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  WHYWAIT_CU(cuInit, 0);
  WHYWAIT_CU(cuDeviceGet, &device, ordinal);
  WHYWAIT_CU(cuDevicePrimaryCtxRetain, &context, device);
  WHYWAIT_CU(cuCtxSetCurrent, context);
  WHYWAIT_CU(cuModuleLoadData, &module, kSpinPtx);
  WHYWAIT_CU(cuModuleGetFunction, &spin_, module, "spin");

  int sms = 0;
  int blocks_per_sm = 0;
  WHYWAIT_CU(cuDeviceGetAttribute, &sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  WHYWAIT_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks_per_sm, spin_, kThreadsPerBlock, 0);
  blocks_per_wave_ = sms * blocks_per_sm;
}

CUstream Context::new_stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  CUstream stream = nullptr;
  WHYWAIT_CU(cuCtxGetStreamPriorityRange, &least, &greatest);
  WHYWAIT_CU(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, urgent ? greatest : least);
  return stream;
}

void Context::launch(CUstream stream, double block_ns, int waves) const {
  auto duration = static_cast<std::uint64_t>(block_ns);
  void* arguments[] = {&duration};
  const int blocks = waves == 0 ? 1 : waves * blocks_per_wave_;
  WHYWAIT_CU(cuLaunchKernel, spin_, blocks, 1, 1, kThreadsPerBlock, 1, 1, 0, stream, arguments, nullptr);
}

double host_clock_ns() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace whywait::probe
