#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <stdexcept>
#include <string>

namespace whywait::injector {

/// Why this process cannot be traced, and the remedy.
struct CannotTrace : std::runtime_error {
  CannotTrace(const char* notice_code, const std::string& message) : std::runtime_error(message), code(notice_code) {}
  const char* code;
};

/// Values of cuptiGetVersion.
inline constexpr std::uint32_t kCupti12_0 = 19;
inline constexpr std::uint32_t kCupti12_4 = 22;
inline constexpr std::uint32_t kCupti12_8 = 26;
inline constexpr std::uint32_t kCupti13_1 = 130100;
inline constexpr std::uint32_t kCupti13_2 = 130200;

/// The copy of libcupti in use.
struct Cupti {
  std::string path;
  std::uint32_t version = 0;

  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityEnableAndDump) enable_and_dump = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiGetContextId) context_id = nullptr;
  decltype(&cuptiGetStreamIdEx) stream_id = nullptr;
  decltype(&cuptiGetGraphNodeId) graph_node_id = nullptr;

  /// This function is the last that load_cupti() looks up.
  bool is_loaded() const { return stream_id != nullptr; }
  std::string describe(CUptiResult result) const;
};

/// Loads `chosen`, or if that is empty the application's own copy, or else the system's. Throws CannotTrace.
void load_cupti(const std::string& chosen, int driver_version);

const Cupti& cupti();

}  // namespace whywait::injector
