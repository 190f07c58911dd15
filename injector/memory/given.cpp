#include "injector/memory/given.hpp"

#include <cupti.h>

#include <algorithm>

#include "injector/cupti/driver.hpp"

namespace whywait::injector {
namespace {

using trace::AddressRole;

constexpr std::size_t kArray = 99;  // In place of a position: this side of the copy is a CUDA array.

template <typename Launch>
bool read_launch(Parameters call, Given& given) {
  const auto launch = call.as<Launch>(0);
  if constexpr (requires { launch.extra; }) {
    return read_arguments(launch.f, launch.kernelParams, launch.extra, given);
  } else {
    return read_arguments(launch.f, launch.kernelParams, nullptr, given);
  }
}

template <std::size_t kTo, std::size_t kFrom, std::size_t kBytes>
bool read_copy(Parameters call, Given& given) {
  given.add({kFrom == kArray ? 0 : call[kFrom], call[kBytes], AddressRole::Source});
  given.add({kTo == kArray ? 0 : call[kTo], call[kBytes], AddressRole::Destination});
  return true;
}

/// Rows of `width` bytes that lie `pitch` apart, in layers that lie `layer` rows apart.
struct Box {
  std::uint64_t width, height, depth = 1;

  Range at(std::uint64_t address, std::uint64_t pitch, std::uint64_t layer, AddressRole role) const {
    const bool empty = width == 0 || height == 0 || depth == 0;
    const std::uint64_t bytes = empty ? 0 : ((depth - 1) * layer + height - 1) * pitch + width;
    return {address, bytes, role, bytes == width * height * depth};
  }
};

std::uint64_t corner(CUmemorytype type, const void* host, CUdeviceptr device, std::uint64_t offset) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return (type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(host) : device) + offset;
}

template <typename Copy>
bool add_box(const Copy& copy, Given& given) {
  Box box{copy.WidthInBytes, copy.Height};
  std::uint64_t from_row = copy.srcY, to_row = copy.dstY, from_layer = 0, to_layer = 0;
  if constexpr (requires { copy.Depth; }) {
    box.depth = copy.Depth;
    from_row += copy.srcZ * (from_layer = copy.srcHeight);
    to_row += copy.dstZ * (to_layer = copy.dstHeight);
  }
  given.add(
      box.at(corner(copy.srcMemoryType, copy.srcHost, copy.srcDevice, from_row * copy.srcPitch + copy.srcXInBytes),
             copy.srcPitch, from_layer, AddressRole::Source));
  given.add(box.at(corner(copy.dstMemoryType, copy.dstHost, copy.dstDevice, to_row * copy.dstPitch + copy.dstXInBytes),
                   copy.dstPitch, to_layer, AddressRole::Destination));
  return true;
}

template <typename Copy>
bool read_box(Parameters call, Given& given) {
  return call[0] != 0 && add_box(*call.as<const Copy*>(0), given);
}

bool read_batch(Parameters call, Given& given) {
  if (call[3] > Given::kMostBytes / sizeof(Range) / 2) return false;
  const Parameters to(call.as<const void*>(0)), from(call.as<const void*>(1)), bytes(call.as<const void*>(2));
  for (std::size_t copy = 0; copy < call[3]; ++copy) {
    given.add({from[copy], bytes[copy], AddressRole::Source, false});
    given.add({to[copy], bytes[copy], AddressRole::Destination, false});
  }
  return true;
}

template <typename Element>
bool read_memset(Parameters call, Given& given) {
  given.add_memset({call[0], call[2] * sizeof(Element), AddressRole::Destination}, call.as<Element>(1));
  return true;
}

template <typename Element>
bool read_memset_rows(Parameters call, Given& given) {
  given.add_memset(Box{call[3] * sizeof(Element), call[4]}.at(call[0], call[1], 0, AddressRole::Destination),
                   call.as<Element>(2));
  return true;
}

bool read_free(Parameters call, Given& given) {
  given.add({call[0], 0, AddressRole::Lifetime});
  return call[0] != 0;
}

bool read_pool_allocation(Parameters call, Given& given) {
  given.add({call.result(0), 0, AddressRole::Lifetime});
  return call.result(0) != 0;
}

struct NamedReader {
  std::string_view name;  // Without "Async", which only adds a stream at the end.
  GivenReader read;
};

constexpr NamedReader kReaders[] = {
    {"cuLaunchKernel", read_launch<cuLaunchKernel_params>},
    {"cuLaunchKernelEx", read_launch<cuLaunchKernelEx_params>},
    {"cuLaunchCooperativeKernel", read_launch<cuLaunchCooperativeKernel_params>},
    {"cuMemcpy", read_copy<0, 1, 2>},
    {"cuMemcpyHtoD_v2", read_copy<0, 1, 2>},
    {"cuMemcpyDtoH_v2", read_copy<0, 1, 2>},
    {"cuMemcpyDtoD_v2", read_copy<0, 1, 2>},
    {"cuMemcpyWithAttributes", read_copy<0, 1, 2>},
    {"cuMemcpyPeer", read_copy<0, 2, 4>},
    {"cuMemcpyHtoA_v2", read_copy<kArray, 2, 3>},
    {"cuMemcpyDtoA_v2", read_copy<kArray, 2, 3>},
    {"cuMemcpyAtoH_v2", read_copy<0, kArray, 3>},
    {"cuMemcpyAtoD_v2", read_copy<0, kArray, 3>},
    {"cuMemcpyAtoA_v2", read_copy<kArray, kArray, 4>},
    {"cuMemcpy2D_v2", read_box<CUDA_MEMCPY2D>},
    {"cuMemcpy2DUnaligned_v2", read_box<CUDA_MEMCPY2D>},
    {"cuMemcpy3D_v2", read_box<CUDA_MEMCPY3D>},
    {"cuMemcpy3DPeer", read_box<CUDA_MEMCPY3D_PEER>},
    {"cuMemcpyBatch", read_batch},
    {"cuMemcpyBatch_v2", read_batch},
    {"cuMemsetD8", read_memset<std::uint8_t>},
    {"cuMemsetD16", read_memset<std::uint16_t>},
    {"cuMemsetD32", read_memset<std::uint32_t>},
    {"cuMemsetD2D8", read_memset_rows<std::uint8_t>},
    {"cuMemsetD2D16", read_memset_rows<std::uint16_t>},
    {"cuMemsetD2D32", read_memset_rows<std::uint32_t>},
    {"cuMemFree", read_free},
    {"cuMemFreeHost", read_free},
    {"cuMemHostUnregister", read_free},
};

}  // namespace

GivenReader given_reader(std::string_view name) {
  if (name == "cuMemAllocAsync" || name == "cuMemAllocFromPoolAsync") return read_pool_allocation;
  std::string key(name);
  const std::size_t async = key.find("Async");
  if (async != std::string::npos) key.erase(async, 5);
  // These came with 64-bit sizes in their second version, and their Async forms in their first.
  if (key.starts_with("cuMemset") || key == "cuMemFree" || key == "cuMemFree_v2") {
    if (key.ends_with("_v2") == (async != std::string::npos)) return nullptr;
    key.erase(std::min(key.size(), key.find('_')));
  }
  const auto* found = std::ranges::find(kReaders, key, &NamedReader::name);
  return found == std::end(kReaders) ? nullptr : found->read;
}

bool read_node(CUgraphNode node, trace::NodeKind kind, Given& given) {
  given.bytes.clear();
  if (CUDA_KERNEL_NODE_PARAMS launch{}; kind == trace::NodeKind::Kernel && driver().kernel_node(node, &launch)) {
    auto* kernel = launch.func != nullptr ? launch.func : reinterpret_cast<CUfunction>(launch.kern);
    return kernel != nullptr && read_arguments(kernel, launch.kernelParams, launch.extra, given);
  }
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_ARRAY, .dstMemoryType = CU_MEMORYTYPE_ARRAY};
  if (kind == trace::NodeKind::Copy && driver().copy_node(node, &copy)) return add_box(copy, given);
  CUDA_MEMSET_NODE_PARAMS memset{};
  if (kind != trace::NodeKind::Memset || !driver().memset_node(node, &memset)) return false;
  given.add(
      Box{memset.width * memset.elementSize, memset.height}.at(memset.dst, memset.pitch, 0, AddressRole::Destination));
  return true;
}

}  // namespace whywait::injector
