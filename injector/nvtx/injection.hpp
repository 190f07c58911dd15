#pragma once

#include <cstdint>

namespace whywait::injector {

using NvtxTableGetter = const void* (*)(std::uint32_t table);

/// Points one module's NVTX functions at the recorder. CUPTI could serve them, but only by being loaded into every
/// process that uses NVTX, and it keeps each name forever.
bool inject_nvtx(NvtxTableGetter get_table);

void announce_nvtx_taken();

/// Only those that take no handle, since a module that has found no tool has only null ones. `callbacks` is its
/// NvtxExportTableCallbacks.
void inject_plain_nvtx(const void* callbacks);

}  // namespace whywait::injector
