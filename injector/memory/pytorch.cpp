#include "injector/memory/pytorch.hpp"

#include <dlfcn.h>

#include <string>

#include "injector/host/guest.hpp"
#include "injector/imports/imports.hpp"
#include "injector/memory/ledger.hpp"

namespace whywait::injector {
namespace {

/// c10::reportMemoryUsageToProfiler, which libc10_cuda calls for each block that it hands out or takes back.
constexpr const char* kReportSymbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";

struct TorchDevice {
  std::int8_t type;
  std::int8_t index;
};
constexpr std::int8_t kTorchCuda = 1;

using Report = void (*)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice);
std::atomic<Report> real_report{nullptr};

void report_block(void* block, std::int64_t bytes, std::size_t allocated, std::size_t reserved, TorchDevice device) {
  if (device.type == kTorchCuda && block != nullptr && !is_forked_copy()) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    shielded(
        [&] { bytes > 0 ? ledger::add_block(address, bytes) : ledger::remove(trace::AllocationKind::Block, address); });
  }
  real_report.load(std::memory_order_relaxed)(block, bytes, allocated, reserved, device);
}

/// The library stays loaded from now on, so that the function stays valid.
Report find_report() {
  std::string path;
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    if (imports::file_name(module) == "libc10.so") path = module.dlpi_name;
    return path.empty();
  });
  if (path.empty()) return nullptr;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* function = library == nullptr ? nullptr : dlsym(library, kReportSymbol);
  if (function == nullptr) dlerror();  // The host must not find an error of ours.
  return reinterpret_cast<Report>(function);
}

struct BlockHook {
  imports::Redirector redirector{
      {{kReportSymbol, reinterpret_cast<void*>(report_block),
        [](const dl_phdr_info& module, std::uintptr_t) { return imports::file_name(module) == "libc10_cuda.so"; }}}};
  std::uint64_t modules_seen = 0;
};

}  // namespace

void watch_pytorch_blocks() {
  auto& hook = immortal<BlockHook>();
  const std::uint64_t modules = imports::loader_counts().added;
  if (real_report == nullptr && std::exchange(hook.modules_seen, modules) != modules) real_report = find_report();
  if (real_report != nullptr) hook.redirector.apply();
}

}  // namespace whywait::injector
