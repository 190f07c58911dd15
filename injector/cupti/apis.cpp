#include "injector/cupti/apis.hpp"

#include <cupti.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "injector/cupti/library.hpp"

namespace whywait::injector {
namespace {

struct Rule {
  std::string_view pattern;  // A final * matches any ending.
  Role role = Role::Plain;
  Ordering ordering = Ordering::None;
  std::size_t stream_offset = 0;
  std::size_t event_offset = 0;
};

/// For the parameters of calls that older headers lack, as Parameters counts them.
constexpr std::size_t position(std::size_t index) { return index * sizeof(std::uint64_t); }

// tests/injector/calls.txt has every call of CUPTI's by its whole name, and why the others are left alone.
// Kernel launches are watched in the driver alone: the runtime's callbacks would add a sixth to the cost of tracing
// one.
constexpr Rule kRules[] = {
    {"cuLaunchKernel", Role::Launch, Ordering::None, offsetof(cuLaunchKernel_params, hStream)},
    {"cuLaunchCooperativeKernel", Role::Launch, Ordering::None, offsetof(cuLaunchCooperativeKernel_params, hStream)},
    {"cuLaunchKernelEx", Role::LaunchEx},
    {"cuGraphLaunch", Role::LaunchGraph, Ordering::StreamWork, offsetof(cuGraphLaunch_params, hStream)},
    {"cuGraphLaunchWithArguments", Role::LaunchUnnamedGraph},
    {"cuGraphUpload", Role::Plain, Ordering::StreamWork, offsetof(cuGraphUpload_params, hStream)},
    {"cuLaunchHostFunc", Role::Plain, Ordering::StreamWork},
    {"cuStreamAddCallback", Role::Plain, Ordering::StreamWork},
    {"cuStreamAttachMemAsync", Role::Plain, Ordering::StreamWork},
    {"cuStreamWaitValue*", Role::Plain, Ordering::StreamWork},
    {"cuStreamWriteValue*", Role::Plain, Ordering::StreamWork},
    {"cuStreamBatchMemOp", Role::Plain, Ordering::StreamWork},
    {"cuMemAllocAsync", Role::Plain, Ordering::StreamWork, offsetof(cuMemAllocAsync_params, hStream)},
    {"cuMemAllocFromPoolAsync", Role::Plain, Ordering::StreamWork, offsetof(cuMemAllocFromPoolAsync_params, hStream)},
    {"cuMemFreeAsync", Role::Plain, Ordering::StreamWork, offsetof(cuMemFreeAsync_params, hStream)},
    {"cuMemPrefetchAsync", Role::Plain, Ordering::StreamWork, offsetof(cuMemPrefetchAsync_params, hStream)},
    {"cuMemPrefetchBatchAsync", Role::Plain, Ordering::StreamWork, position(7)},
    {"cuMemDiscardAndPrefetchBatchAsync", Role::Plain, Ordering::StreamWork, position(7)},
    {"cuMemDiscardBatchAsync", Role::Plain, Ordering::StreamWork, position(4)},
    {"cuMemBatchDecompressAsync", Role::Plain, Ordering::StreamWork, position(4)},
    {"cuMemMapArrayAsync", Role::Plain, Ordering::StreamWork, offsetof(cuMemMapArrayAsync_params, hStream)},
    {"cuGraphicsMapResources", Role::Plain, Ordering::StreamWork, offsetof(cuGraphicsMapResources_params, hStream)},
    {"cuGraphicsUnmapResources", Role::Plain, Ordering::StreamWork, offsetof(cuGraphicsUnmapResources_params, hStream)},
    {"cuGLMapBufferObjectAsync", Role::Plain, Ordering::StreamWork, position(3)},
    {"cuGLUnmapBufferObjectAsync", Role::Plain, Ordering::StreamWork, position(1)},
    {"cuSignalExternalSemaphoresAsync", Role::Plain, Ordering::StreamWork,
     offsetof(cuSignalExternalSemaphoresAsync_params, stream)},
    {"cuWaitExternalSemaphoresAsync", Role::Plain, Ordering::StreamWork,
     offsetof(cuWaitExternalSemaphoresAsync_params, stream)},
    {"cuEventRecord*", Role::Plain, Ordering::Record, offsetof(cuEventRecord_params, hStream)},
    {"cuCtxRecordEvent", Role::RecordOnContext},
    {"cuGreenCtxRecordEvent", Role::RecordOnContext},
    {"cudaExecutionCtxRecordEvent", Role::RecordOnContext},
    {"cuStreamWaitEvent", Role::Plain, Ordering::StreamWaitEvent, 0, offsetof(cuStreamWaitEvent_params, hEvent)},
    {"cuEventSynchronize", Role::Plain, Ordering::EventSync},
    {"cuEventQuery", Role::Plain, Ordering::EventSync},
    {"cuStreamSynchronize", Role::Plain, Ordering::StreamSync},
    {"cuStreamQuery", Role::Plain, Ordering::StreamSync},
    {"cuCtxSynchronize", Role::Plain, Ordering::ContextSync},
    {"cuEventDestroy", Role::DestroyEvent},
    {"cuStreamCreate*", Role::CreateStream},
    {"cuMemAllocManaged", Role::ManagedAlloc},
    {"cuStreamBeginCapture*", Role::BeginCapture},
    {"cuStreamEndCapture*", Role::EndCapture},
    {"cuGraphInstantiate*", Role::Instantiate},
    {"cuGraphExecUpdate", Role::UpdateGraph},
    {"cuModuleUnload", Role::Unload},
    {"cuLibraryUnload", Role::Unload},
    {"cuGreenCtxCreate", Role::CreateGreenContext},
    {"cudaGreenCtxCreate", Role::CreateGreenContext},
    {"cuDevicePrimaryCtxRetain", Role::RetainContext},
    {"cuDevicePrimaryCtxRelease", Role::ReleaseContext},
    {"cudaDeviceReset", Role::DestroyContext},
    {"cudaThreadExit", Role::DestroyContext},
    {"cudaExecutionCtxDestroy", Role::DestroyContext},
    {"cuGreenCtxDestroy", Role::DestroyContext},
    {"cuCtxDetach", Role::DestroyContext},
    {"cuCtxDestroy", Role::DestroyContext},
    {"cuDevicePrimaryCtxReset", Role::DestroyContext},
    {"cuProfilerStart", Role::ProfilerStart},
    {"cuProfilerStop", Role::ProfilerStop},
};

// clang-format off
constexpr std::string_view kOnlyTimed[] = {
    "cudaLaunchHostFunc", "cudaGraphLaunch", "cudaGraphUpload", "cudaGraphInstantiate*", "cudaGraphExecUpdate",
    "cudaGraphExecDestroy", "cudaMemcpy*", "cudaMemset*", "cudaMemPrefetch*", "cudaMemDiscard*", "cudaEventRecord*",
    "cudaEventSynchronize", "cudaEventQuery", "cudaStreamWaitEvent", "cudaStreamSynchronize", "cudaStreamQuery",
    "cudaDeviceSynchronize", "cudaThreadSynchronize", "cudaStreamAddCallback", "cudaStreamAttachMemAsync",
    "cudaStreamCreate*", "cudaStreamDestroy", "cudaStreamBeginCapture*", "cudaStreamEndCapture", "cudaMalloc*",
    "cudaFree*", "cudaHostAlloc", "cudaHostRegister", "cudaHostUnregister", "cudaMemPoolTrimTo",
    "cudaIpcOpenMemHandle", "cudaIpcCloseMemHandle", "cudaLibraryLoad*", "cudaLibraryUnload",
    "cudaDeviceEnablePeerAccess", "cudaDeviceSetLimit", "cudaSignalExternalSemaphoresAsync",
    "cudaWaitExternalSemaphoresAsync", "cudaExecutionCtxSynchronize", "cudaExecutionCtxWaitEvent",
    "cudaExecutionCtxStreamCreate", "cudaGraphicsMapResources", "cudaGraphicsUnmapResources", "cudaGraphicsGLRegister*",
    "cudaGraphicsEGLRegisterImage", "cudaGraphicsVDPAURegister*", "cudaGraphicsUnregisterResource", "cudaGLMap*",
    "cudaGLUnmap*", "cudaGLRegisterBufferObject", "cudaGLUnregisterBufferObject", "cudaEGLStream*", "cudaMemPoolCreate",
    "cudaMemPoolDestroy", "cudaDeviceGraphMemTrim", "cudaImportExternalMemory", "cudaDestroyExternalMemory",
    "cudaDeviceDisablePeerAccess", "cudaDeviceFlushGPUDirectRDMAWrites", "cudaCtxResetPersistingL2Cache",
    "cudaThreadSetLimit",

    "cuLaunch*", "cuGraphExecDestroy", "cuMemcpy*", "cuMemset*", "cuMemPrefetch*",
    "cuMemDiscard*", "cuCtxWaitEvent", "cuSubgridScheduleLaunch", "cuGreenCtxStreamCreate",
    "cuGreenCtxWaitEvent", "cuStreamDestroy", "cuMemAlloc*", "cuMemFree*", "cuMemHostAlloc", "cuMemHostRegister",
    "cuMemHostUnregister", "cuMemCreate", "cuMemRelease", "cuMemMap", "cuMemUnmap", "cuMemSetAccess",
    "cuMemPoolTrimTo", "cuArrayCreate", "cuArray3DCreate", "cuArrayDestroy", "cuIpcOpenMemHandle",
    "cuIpcCloseMemHandle", "cuModuleLoad*", "cuLibraryLoad*", "cuFuncLoad",
    "cuLinkAdd*", "cuLinkComplete", "cuCtxCreate", "cuCtxEnablePeerAccess", "cuCtxSetLimit", "cuCtxDisablePeerAccess",
    "cuGraphicsGLRegister*", "cuGraphicsEGLRegisterImage", "cuGraphicsVDPAURegister*", "cuGraphicsUnregisterResource",
    "cuGLMapBufferObject", "cuGLUnmapBufferObject", "cuGLRegisterBufferObject", "cuGLUnregisterBufferObject",
    "cuEGLStream*", "cuMemPoolCreate", "cuMemPoolDestroy", "cuDeviceGraphMemTrim", "cuMipmappedArrayCreate",
    "cuMipmappedArrayDestroy", "cuImportExternalMemory", "cuDestroyExternalMemory", "cuMemImportFromShareableHandle",
    "cuMulticastBind*", "cuMulticastUnbind", "cuFlushGPUDirectRDMAWrites", "cuCtxResetPersistingL2Cache",
};
// clang-format on

const Rule* rule_for(std::string_view name) {
  const auto matches = [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  };
  for (const Rule& rule : kRules) {
    if (matches(rule.pattern)) return &rule;
  }
  static constexpr Rule kPlain;
  return std::any_of(std::begin(kOnlyTimed), std::end(kOnlyTimed), matches) ? &kPlain : nullptr;
}

/// "cudaMemcpy_ptds_v7000" is "cudaMemcpy".
std::string_view plain_name(std::string_view name) { return name.substr(0, name.find('_')); }

/// "cuMemcpyHtoD_v2_ptds" is "cuMemcpyHtoD_v2".
std::string_view versioned_name(std::string_view name) { return name.substr(0, name.find("_pt")); }

GraphSource graph_source_of(std::string_view name) {
  if (name.starts_with("cuGraphInstantiate") || name == "cuGraphExecUpdate") return GraphSource::Graph;
  if (name == "cuGraphExecChildGraphNodeSetParams") return GraphSource::ChildGraph;
  if (name == "cuGraphExecEventRecordNodeSetEvent") return GraphSource::Event;
  return name == "cuGraphExecNodeSetParams" ? GraphSource::NodeParameters : GraphSource::None;
}

/// For the calls that are watched only for the sake of events or buffers.
const Rule* unlogged_rule_for(std::string_view name, bool with_buffers) {
  static constexpr Rule kPlain, kUpdate{"", Role::UpdateGraph}, kExport{"", Role::ExportEvent},
      kImport{"", Role::ImportEvent};
  if (name == "cuIpcGetEventHandle") return &kExport;
  if (name == "cuIpcOpenEventHandle") return &kImport;
  if (name.starts_with("cuGraphExec") && name.find("NodeSetParams") != std::string_view::npos && with_buffers)
    return &kUpdate;
  return graph_source_of(name) != GraphSource::None || (with_buffers && allocating_call(name) != nullptr) ? &kPlain
                                                                                                          : nullptr;
}

}  // namespace

Apis::Apis(bool with_buffers) {
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    for (CUpti_CallbackId id = 1; id < kMostIds; ++id) {
      const char* text = nullptr;
      if (cupti().callback_name(domain, id, &text) != CUPTI_SUCCESS || text == nullptr) continue;
      const std::string_view full_name = text;
      const Rule* rule = rule_for(plain_name(full_name));
      const bool logged = rule != nullptr;
      if (!logged) rule = unlogged_rule_for(versioned_name(full_name), with_buffers);
      if (rule == nullptr) continue;
      Api& api = apis_.emplace_back();
      api.logged = logged;
      if (with_buffers) {
        api.allocating = allocating_call(versioned_name(full_name));
        api.read_given = given_reader(versioned_name(full_name));
        api.copy = copy_style(plain_name(full_name));
      }
      api.name = plain_name(full_name);
      api.library = domain == CUPTI_CB_DOMAIN_DRIVER_API ? trace::Library::Driver : trace::Library::Runtime;
      api.launches_kernel = rule->role == Role::Launch || rule->role == Role::LaunchEx;
      api.domain = domain;
      api.id = id;
      api.role = rule->role;
      api.ordering = rule->ordering;
      api.stream_offset = rule->stream_offset;
      api.event_offset = rule->event_offset;
      api.graph_source = graph_source_of(api.name);
      api.names_context = full_name == "cuCtxSynchronize_v2";
      api.per_thread_default = full_name.find("_ptsz") != std::string_view::npos;
      // The second version has a location and flags where the first had a device.
      if (full_name.starts_with("cuMemPrefetchAsync_v2")) api.stream_offset += sizeof(void*);
    }
  }
  for (const Api& api : apis_) by_id_[api.domain == CUPTI_CB_DOMAIN_DRIVER_API][api.id] = &api;
}

}  // namespace whywait::injector
