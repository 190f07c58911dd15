#include <algorithm>

#include "analyzer/import/draft/names.hpp"

namespace whywait::import {
namespace {

using model::ApiKind;

/// Patterns are separated by spaces, and a star at either end matches anything. They apply to a name without its
/// "cuda" or "cu", so that one covers the runtime and the driver. The first rule that matches wins.
struct ApiRule {
  std::optional<ApiKind> kind;
  std::string_view patterns;
};

constexpr ApiRule kApiRules[] = {
    {ApiKind::HostCallback, "LaunchHostFunc StreamAddCallback"},
    {ApiKind::Prefetch, "MemPrefetch* MemDiscardAndPrefetch*"},
    {ApiKind::HiddenStreamWork,
     "StreamWaitValue* StreamWriteValue* StreamBatchMemOp MemDiscard* "
     "StreamAttachMemAsync SignalExternalSemaphores* WaitExternalSemaphores* CtxWaitEvent GreenCtxWaitEvent "
     "GraphUpload GraphicsMapResources GraphicsUnmapResources MemMapArrayAsync MemBatchDecompressAsync "
     "ExecutionCtxWaitEvent GLMapBufferObject* GLUnmapBufferObject*"},
    {ApiKind::Launch, "Launch*"},
    {ApiKind::GraphLaunch, "GraphLaunch*"},
    {ApiKind::Copy, "Memcpy*"},
    {ApiKind::Memset, "Memset*"},
    {ApiKind::EventRecord, "EventRecord*"},
    {ApiKind::StreamWaitEvent, "StreamWaitEvent"},
    {ApiKind::EventSync, "EventSynchronize"},
    {ApiKind::StreamSync, "StreamSynchronize"},
    {ApiKind::DeviceSync, "DeviceSynchronize ThreadSynchronize CtxSynchronize ExecutionCtxSynchronize"},
    {ApiKind::EventQuery, "EventQuery"},
    {ApiKind::StreamQuery, "StreamQuery"},
    {ApiKind::PoolAlloc, "MallocAsync MallocFromPoolAsync MemAllocAsync MemAllocFromPoolAsync"},
    {ApiKind::PoolFree, "FreeAsync MemFreeAsync"},
    {ApiKind::Alloc,
     "Malloc* HostAlloc HostRegister MemAlloc* MemHostAlloc MemHostRegister MemCreate MemMap MemSetAccess "
     "MemAddressReserve ArrayCreate Array3DCreate MipmappedArrayCreate IpcOpenMemHandle "
     "ImportExternalMemory MemImportFromShareableHandle MulticastBind*"},
    {ApiKind::Free,
     "Free* HostUnregister MemFree* MemHostUnregister MemRelease MemUnmap MemAddressFree MemPoolTrimTo ArrayDestroy "
     "MipmappedArrayDestroy IpcCloseMemHandle DeviceGraphMemTrim MemPoolDestroy DestroyExternalMemory MulticastUnbind"},
    {ApiKind::ModuleLoad, "ModuleLoad* ModuleUnload LibraryLoad* LibraryUnload FuncLoad Link*"},
    {std::nullopt,
     "*Get* Peek* Occupancy* Pointer* FuncSet* KernelSet* FuncIsLoaded SetDevice CtxSetCurrent CtxPushCurrent "
     "CtxPopCurrent StreamIsCapturing ThreadExchangeStreamCaptureMode EventElapsedTime DeviceCanAccessPeer "
     "DeviceTotalMem DeviceComputeCapability TensorMapEncode* CreateChannelDesc ConfigureCall SetupArgument"},
    {ApiKind::Setup,
     "Init InitDevice *Create* *Destroy* Graph* StreamBeginCapture* StreamEndCapture* StreamUpdateCapture* "
     "DevicePrimaryCtx* DeviceReset ThreadExit *EnablePeerAccess *DisablePeerAccess CtxDetach GLRegister* "
     "GLUnregister*"},
};

bool matches_pattern(std::string_view name, std::string_view pattern) {
  const bool any_start = pattern.starts_with('*');
  const bool any_end = pattern.ends_with('*');
  pattern.remove_prefix(any_start ? 1 : 0);
  pattern.remove_suffix(any_end ? 1 : 0);
  if (any_start) return any_end ? name.find(pattern) != std::string_view::npos : name.ends_with(pattern);
  return any_end ? name.starts_with(pattern) : name == pattern;
}

bool matches_any_pattern(std::string_view name, std::string_view patterns) {
  for (std::size_t start = 0; start < patterns.size();) {
    const std::size_t end = std::min(patterns.find(' ', start), patterns.size());
    if (matches_pattern(name, patterns.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace

std::string_view plain_api_name(std::string_view name) {
  // No CUDA function has an underscore of its own.
  return name.starts_with("cu") ? name.substr(0, name.find('_')) : name;
}

std::optional<ApiKind> api_kind_of(std::string_view name) {
  if (name.starts_with("MPI_")) return ApiKind::Mpi;
  if (!name.starts_with("cu")) return ApiKind::Other;
  name.remove_prefix(name.starts_with("cuda") ? 4 : 2);
  for (const ApiRule& rule : kApiRules) {
    if (!matches_any_pattern(name, rule.patterns)) continue;
    return rule.kind == ApiKind::Copy && name.ends_with("Async") ? ApiKind::CopyAsync : rule.kind;
  }
  return ApiKind::Other;
}

}  // namespace whywait::import
