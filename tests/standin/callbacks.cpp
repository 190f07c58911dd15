#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "tests/standin/core.hpp"

namespace standin {
namespace {

struct NamedCallback {
  CallbackId callback;
  const char* name;
};

/// Generated from CUPTI's headers.
constexpr NamedCallback kCallbacks[] = {
#include "callback_names.inc"
};

/// Those of the headers, and then STANDIN_NEWER_CALLS under ids that no header has reached.
const std::vector<NamedCallback>& all_callbacks() {
  static const auto& all = *[] {
    auto* callbacks = new std::vector(std::begin(kCallbacks), std::end(kCallbacks));
    const char* newer = std::getenv("STANDIN_NEWER_CALLS");
    static auto& names = *new std::string(newer == nullptr ? "" : newer);
    char* rest = names.data();
    CUpti_CallbackId id = 1500;
    while (const char* name = strtok_r(rest, " ", &rest)) {
      const bool runtime = std::strncmp(name, "cuda", 4) == 0;
      callbacks->push_back({{runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, id++}, name});
    }
    return callbacks;
  }();
  return all;
}

std::atomic<CUpti_CallbackFunc> subscriber{nullptr};
std::atomic<void*> subscriber_data{nullptr};
std::atomic<bool> enabled_callbacks[8][2048];

}  // namespace

std::uint32_t cupti_version() {
  static const char* const chosen = std::getenv("STANDIN_CUPTI_VERSION");
  static const std::uint32_t version = chosen == nullptr ? 130001 : std::atoi(chosen);
  return version;
}

CallbackId callback_named(const std::string& name) {
  for (const NamedCallback& known : all_callbacks()) {
    if (name == known.name) return known.callback;
  }
  return {CUPTI_CB_DOMAIN_INVALID, 0};  // Newer than these headers, so never enabled.
}

bool call_back(CallbackId callback, const void* data) {
  const CUpti_CallbackFunc function = subscriber;
  if (function == nullptr || !enabled_callbacks[callback.domain][callback.id]) return false;
  function(subscriber_data, callback.domain, callback.id, data);
  return true;
}

}  // namespace standin

STANDIN_API std::uint32_t standin_cupti_version() { return standin::cupti_version(); }

void standin_print_watched_calls() {
  for (const auto& [callback, name] : standin::all_callbacks()) {
    if (standin::enabled_callbacks[callback.domain][callback.id]) std::puts(name);
  }
}

void standin_fatal_error() {
  const struct {
    CUptiResult result = CUPTI_ERROR_OUT_OF_MEMORY;
    const char* message = "out of memory";
  } notification;
  standin::call_back({static_cast<CUpti_CallbackDomain>(6), 1}, &notification);
  standin::disable_all_activity();
}

STANDIN_API CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc function, void* data) {
  if (standin::subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  standin::subscriber_data = data;
  standin::subscriber = function;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&standin::subscriber);
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  standin::subscriber = nullptr;
  for (auto& domain : standin::enabled_callbacks) {
    for (auto& enabled : domain) enabled = false;
  }
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                            CUpti_CallbackId id) {
  standin::enabled_callbacks[domain][id] = enable != 0;
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  for (const auto& known : standin::all_callbacks()) {
    if (known.callback.domain != domain || known.callback.id != id) continue;
    *name = known.name;
    return CUPTI_SUCCESS;
  }
  return CUPTI_ERROR_INVALID_PARAMETER;
}

STANDIN_API CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_OUT_OF_MEMORY ? "CUPTI_ERROR_OUT_OF_MEMORY" : "CUPTI_ERROR_UNKNOWN";
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }

STANDIN_API CUptiResult cuptiGetContextId(CUcontext, std::uint32_t* id) {
  *id = 1;
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream stream, std::uint8_t, std::uint32_t* id) {
  *id = stream == nullptr ? 7 : reinterpret_cast<std::uintptr_t>(stream);
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = reinterpret_cast<std::uintptr_t>(node);
  return CUPTI_SUCCESS;
}
