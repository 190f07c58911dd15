#pragma once

#include <cstdint>

namespace whywait::injector {

using NvtxTableGetter = const void* (*)(std::uint32_t table);

/// Points one module's NVTX functions at the recorder. CUPTI could serve them, but only by being loaded into every
/// process that uses NVTX, and it keeps each name forever.
bool inject_nvtx(NvtxTableGetter get_table);

}  // namespace whywait::injector
