// A module with its own copy of NVTX and a profiler, as PyTorch's has.

#include <cupti_callbacks.h>
#include <nvtx3/nvToolsExt.h>

#include "tests/standin/standin.hpp"

STANDIN_API void standin_push(const char* name) { nvtxRangePushA(name); }

STANDIN_API void standin_pop() { nvtxRangePop(); }

STANDIN_API void standin_name_thread() { nvtxNameOsThreadA(0, "named"); }

STANDIN_API int standin_subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  return cuptiSubscribe(&subscriber, ignore, nullptr);
}
