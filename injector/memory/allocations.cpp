#include "injector/memory/allocations.hpp"

#include <algorithm>
#include <map>

#include "injector/cupti/driver.hpp"
#include "injector/host/guest.hpp"
#include "injector/memory/earlier.hpp"
#include "injector/memory/ledger.hpp"
#include "injector/memory/plain_host.hpp"

namespace whywait::injector {
namespace {

using stacks::StackId;
using trace::AllocationKind;

template <AllocationKind kKind>
void allocated(Parameters call, StackId stack) {
  if (call.result(0) != 0) ledger::add(kKind, call.result(0), call[1], stack);
}

void allocated_pinned(Parameters call, StackId stack) {
  allocated<AllocationKind::Pinned>(call, stack);
  note_plain_pinned(call.result(0), call[1]);
}

/// For memory that the driver may call the host's. A reset may have freed plain pinned memory at its address.
template <AllocationKind kKind>
void allocated_not_plain(Parameters call, StackId stack) {
  allocated<kKind>(call, stack);
  forget_plain_pinned(call.result(0), call[1]);
}

void allocated_with_flags(Parameters call, StackId stack) {
  const bool is_slow_to_read = (call.as<unsigned>(2) & CU_MEMHOSTALLOC_WRITECOMBINED) != 0;
  is_slow_to_read ? allocated_not_plain<AllocationKind::Pinned>(call, stack) : allocated_pinned(call, stack);
}

void allocated_with_pitch(Parameters call, StackId stack) {
  ledger::add(AllocationKind::Device, call.result(0), call.result(1) * call[3], stack);
}

/// A pool may hold memory that the host can reach.
void allocated_from_pool(Parameters call, StackId stack) {
  if (call.result(0) == 0) return;
  unsigned type = 0, managed = 0;
  driver().pointer_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, call.result(0));
  driver().pointer_attribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, call.result(0));
  const AllocationKind kind = managed != 0                 ? AllocationKind::Managed
                              : type == CU_MEMORYTYPE_HOST ? AllocationKind::Pinned
                                                           : AllocationKind::Pool;
  ledger::add(kind, call.result(0), call[1], stack);
  if (kind == AllocationKind::Pinned) forget_plain_pinned(call.result(0), call[1]);
}

void registered(Parameters call, StackId stack) {
  ledger::add(AllocationKind::Registered, call[0], call[1], stack);
  const bool is_a_devices = (call.as<unsigned>(2) & CU_MEMHOSTREGISTER_IOMEMORY) != 0;
  is_a_devices ? forget_plain_pinned(call[0], call[1]) : note_plain_pinned(call[0], call[1]);
}

void imported(Parameters call, StackId stack) {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  if (driver().address_range(&base, &bytes, call.result(0))) ledger::add(AllocationKind::Imported, base, bytes, stack);
}

void exported(Parameters call, StackId stack) { ledger::add(AllocationKind::Shared, call[1], 0, stack); }

void bound_to_texture(Parameters call, StackId stack) {
  const auto& resource = *call.as<const CUDA_RESOURCE_DESC*>(1);
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR)
    ledger::add(AllocationKind::Texture, resource.res.linear.devPtr, 0, stack);
  if (resource.resType == CU_RESOURCE_TYPE_PITCH2D)
    ledger::add(AllocationKind::Texture, resource.res.pitch2D.devPtr, 0, stack);
}

/// The writer may have yet to meet a launch that was given it, and could then no longer ask the driver.
void about_to_vanish(Parameters call) {
  if (earlier::are_expected() && !ledger::holds(AllocationKind::Device, call[0])) earlier::adopt(call[0]);
}

/// On entry: by the time that the call returns, another thread may have been given the same address.
void freed(Parameters call) {
  about_to_vanish(call);
  for (const AllocationKind kind : {AllocationKind::Device, AllocationKind::Shared, AllocationKind::Texture})
    ledger::remove(kind, call[0]);
}

void freed_pinned(Parameters call) {
  freed(call);
  forget_plain_pinned(call[0], 1);
}

/// What a graph frees is there again whenever the graph runs.
void freed_in_stream(Parameters call) {
  if (!is_capturing(call.as<CUstream>(1))) freed(call);
}

/// The physical memory that only this process's GPU work can reach, and through one mapping: by handle, that address.
struct PrivateHandles : std::map<std::uint64_t, std::uint64_t> {};

void created(Parameters call, StackId) {
  if (call.as<const CUmemAllocationProp*>(2)->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
  const std::lock_guard lock(shared_mutex());
  immortal<PrivateHandles>()[call.result(0)] = 0;
}

/// Returns where it is mapped, or 0.
std::uint64_t stop_being_private(std::uint64_t handle) {
  const std::lock_guard lock(shared_mutex());
  const auto node = immortal<PrivateHandles>().extract(handle);
  return node.empty() ? 0 : node.mapped();
}

void mapped(Parameters call, StackId stack) {
  {
    const std::lock_guard lock(shared_mutex());
    auto& handles = immortal<PrivateHandles>();
    const auto own = handles.find(call[3]);
    if (own != handles.end() && (own->second == 0 || own->second == call[0])) return void(own->second = call[0]);
  }
  for (const std::uint64_t address : {call[0], stop_being_private(call[3])}) {
    if (address != 0) ledger::add(AllocationKind::Shared, address, 0, stack);
  }
}

void handle_exported(Parameters call, StackId stack) {
  if (const std::uint64_t address = stop_being_private(call[1])) ledger::add(AllocationKind::Shared, address, 0, stack);
}

void handle_released(Parameters call) { stop_being_private(call[0]); }

constexpr AllocatingCall kAllocatingCalls[] = {
    {"cuMemAlloc_v2", nullptr, allocated<AllocationKind::Device>},
    {"cuMemAllocPitch_v2", nullptr, allocated_with_pitch},
    {"cuMemAllocHost_v2", nullptr, allocated_pinned},
    {"cuMemHostAlloc", nullptr, allocated_with_flags},
    {"cuMemAllocManaged", nullptr, allocated<AllocationKind::Managed>},
    {"cuMemAllocAsync", nullptr, allocated<AllocationKind::Pool>},
    {"cuMemAllocFromPoolAsync", nullptr, allocated_from_pool},
    {"cuMemAddressReserve", nullptr, allocated_not_plain<AllocationKind::Virtual>},
    {"cuMemHostRegister", nullptr, registered},
    {"cuMemHostRegister_v2", nullptr, registered},
    {"cuIpcOpenMemHandle", nullptr, imported},
    {"cuIpcOpenMemHandle_v2", nullptr, imported},
    {"cuIpcGetMemHandle", nullptr, exported},
    {"cuTexObjectCreate", nullptr, bound_to_texture},
    {"cuMemCreate", nullptr, created},
    {"cuMemMap", nullptr, mapped},
    {"cuMemExportToShareableHandle", nullptr, handle_exported},
    {"cuMemUnmap", about_to_vanish},
    {"cuMemRelease", handle_released},
    {"cuMemFree_v2", freed},
    {"cuMemFreeHost", freed_pinned},
    {"cuMemFreeAsync", freed_in_stream},
    {"cuMemHostUnregister", freed_pinned},
    {"cuMemAddressFree", freed},
    {"cuIpcCloseMemHandle", freed},
};

}  // namespace

const AllocatingCall* allocating_call(std::string_view name) {
  const auto* found = std::ranges::find(kAllocatingCalls, name, &AllocatingCall::name);
  return found == std::end(kAllocatingCalls) ? nullptr : found;
}

}  // namespace whywait::injector
