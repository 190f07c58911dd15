// An injection library that writes every API callback and raw activity record to $CAPTURE_FILE, for the stand-in to
// play back. It shares no code with the recorder. To remake the capture, in build/tests/gpu:
//   CAPTURE_FILE=h100_mixed.capture CUDA_INJECTION64_PATH=$PWD/libgpu_capture.so ./gpu_program mixed

#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

std::FILE* capture_file = nullptr;

void write_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* raw) {
  const auto& data = *static_cast<const CUpti_CallbackData*>(raw);
  const char* name = nullptr;
  cuptiGetCallbackName(domain, id, &name);
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  const int result =
      entering || data.functionReturnValue == nullptr ? 0 : *static_cast<const int*>(data.functionReturnValue);
  std::fprintf(capture_file, "%s %s %u %u %d\n", entering ? "enter" : "exit", name, data.correlationId, data.contextUid,
               result);
}

void write_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  CUpti_Activity* next = nullptr;
  for (bool more = cuptiActivityGetNextRecord(buffer, used, &next) == CUPTI_SUCCESS; more;) {
    const CUpti_Activity* record = next;
    more = cuptiActivityGetNextRecord(buffer, used, &next) == CUPTI_SUCCESS;
    const uint8_t* end = more ? reinterpret_cast<uint8_t*>(next) : buffer + used;
    flockfile(capture_file);
    std::fputs("record ", capture_file);
    for (const auto* byte = reinterpret_cast<const uint8_t*>(record); byte < end; ++byte)
      std::fprintf(capture_file, "%02x", *byte);
    const bool is_kernel = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    std::fprintf(capture_file, " %s\n", is_kernel ? reinterpret_cast<const CUpti_ActivityKernel9*>(record)->name : "-");
    funlockfile(capture_file);
  }
  std::free(buffer);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  capture_file = std::fopen(std::getenv("CAPTURE_FILE"), "w");
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, write_callback, nullptr);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
  cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t* most) {
        *buffer = static_cast<uint8_t*>(std::malloc(*size = 1 << 20));
        *most = 0;
      },
      write_buffer);
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    cuptiActivityEnable(kind);
  }
  std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
  return 1;
}
