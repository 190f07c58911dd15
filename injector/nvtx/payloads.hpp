#pragma once

#include <cstddef>
#include <cstdint>

#include "injector/nvtx/ranges.hpp"

/// NVTX's payload extension, through which NCCL says what each collective is. CUDA 12.4 lacks its header, so
/// the parts of its binary interface that are needed stand here.
namespace whywait::injector {

inline constexpr auto kExtendedPayload = static_cast<std::int32_t>(0xDFBD0009);

/// nvtxPayloadData_t
struct Payload {
  std::uint64_t schema;
  std::size_t size;
  const char* data;
};

/// Records a message if the payload is NCCL's and tells of one. No other library's payloads are read.
void read_payload(Domain domain, std::string_view range, const Payload* payload);

/// Takes an nvtxExtModuleInfo_t, and points the payload module's functions at the recorder.
void inject_nvtx_extension(void* module);

}  // namespace whywait::injector
