#include "injector/nvtx/late.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <utility>
#include <vector>

#include "injector/imports/loader.hpp"
#include "injector/nvtx/injection.hpp"

// Each module has its own copy of NVTX, which looks for a tool at its first call and never again. The copy's table has
// no symbol, so it is found by how it begins. That is the same in every NVTX 3, whose copies the linker merges.
namespace whywait::injector {
namespace {

struct NvtxGlobals {
  unsigned state;
  NvtxExportTableCallbacks callbacks;
  NvtxExportTableVersionInfo version;
};

template <typename Function>
bool is_code_of(const dl_phdr_info& module, Function* function) {
  const Elf64_Phdr* segment = imports::segment_at(module, reinterpret_cast<std::uintptr_t>(function));
  return segment != nullptr && (segment->p_flags & PF_X) != 0;
}

/// Reads other people's variables, and the gaps between them.
__attribute__((no_sanitize("address", "thread"))) void find_nvtx_globals(const dl_phdr_info& module,
                                                                         std::vector<const NvtxGlobals*>& found) {
  constexpr unsigned kLastState = 2, kMajorVersion = 3;
  for (const Elf64_Phdr& segment : imports::segments_of(module)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != (PF_R | PF_W)) continue;
    const std::uintptr_t start = module.dlpi_addr + segment.p_vaddr, end = start + segment.p_filesz;
    constexpr std::uintptr_t kStep = alignof(NvtxGlobals);
    for (std::uintptr_t at = (start + kStep - 1) / kStep * kStep; at + sizeof(NvtxGlobals) <= end; at += kStep) {
      const auto* globals = reinterpret_cast<const NvtxGlobals*>(at);
      if (globals->callbacks.struct_size == sizeof globals->callbacks &&
          globals->version.struct_size == sizeof globals->version && globals->version.version == kMajorVersion &&
          globals->version.reserved0 == 0 && globals->state <= kLastState &&
          is_code_of(module, globals->callbacks.GetModuleFunctionTable) &&
          is_code_of(module, globals->version.SetInjectionNvtxVersion))
        found.push_back(globals);
    }
  }
}

/// NVIDIA's libraries are large, and their ranges are all in domains.
bool may_have_plain_ranges(const dl_phdr_info& module) {
  const std::string_view name = imports::file_name(module);
  return !name.starts_with("libcu") && !name.starts_with("libnccl") &&
         (!name.starts_with("libnv") || name.starts_with("libnvtx"));
}

/// Otherwise its first call, finding no tool, would empty the table again.
void start_nvtx(const NvtxExportTableCallbacks& callbacks) {
  NvtxFunctionTable table = nullptr;
  unsigned last_id = 0;
  if (callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &last_id) == 0 ||
      last_id < NVTX_CBID_CORE2_Initialize)
    return;
  if (const NvtxFunctionPointer initialize = *table[NVTX_CBID_CORE2_Initialize])
    reinterpret_cast<void (*)(const void*)>(initialize)(nullptr);
}

}  // namespace

void inject_nvtx_late() {
  static std::uint64_t modules_seen = 0;
  const std::uint64_t modules = imports::loader_counts().added;
  if (std::exchange(modules_seen, modules) == modules) return;
  std::vector<const NvtxGlobals*> found;
  imports::wait_for_dlopen();
  imports::for_each_loaded([&](const dl_phdr_info& module) {
    if (module.dlpi_adds != modules) return false;  // Another dlopen has begun; the next call will do.
    if (may_have_plain_ranges(module)) find_nvtx_globals(module, found);
    return true;
  });
  for (const NvtxGlobals* globals : found) {
    start_nvtx(globals->callbacks);
    inject_plain_nvtx(&globals->callbacks);
  }
}

}  // namespace whywait::injector
