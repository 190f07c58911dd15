#pragma once

#include <cstdint>
#include <string>

#include "trace/format.hpp"
#include "trace/messages.hpp"

/// What the host's threads note down about themselves.
namespace whywait::injector {

/// A traced CUDA function. Instances live forever.
struct ApiName {
  std::string name;
  trace::Library library = trace::Library::Runtime;
  bool launches_kernel = false;
};

inline constexpr std::uint32_t kNoStream = 0xffffffff;

/// How a call takes part in the order of work. The middle four have the numbers of trace::SyncKind.
enum class Ordering : std::uint8_t {
  None,
  EventSync,  // Or a query, as in StreamSync.
  StreamWaitEvent,
  StreamSync,
  ContextSync,
  Record,
  StreamWork,  // Issues something whose stream is in no activity record.
};

/// In a log, what the call was given follows it.
struct CallEntry {
  std::int64_t start = 0;
  std::int64_t end = 0;
  const ApiName* api = nullptr;
  std::uint32_t correlation = 0;
  std::uint32_t context = 0;
  std::uint32_t stack = 0;
  std::uint32_t stream_context = 0;  // Or the context that it syncs.
  std::uint32_t stream = kNoStream;
  std::uint32_t event = 0;  // 0 if it has none, or that was not seen being recorded.
  std::uint32_t link = 0;   // The correlation of the call that recorded the event.
  std::uint16_t result = 0;
  std::uint8_t flags = 0;
  Ordering ordering = Ordering::None;
};

/// A node of an instantiated graph. In a log, what it is given follows it.
struct NodeEntry {
  std::uint64_t node = 0;
  std::int64_t time = 0;
};

/// In a log, its name follows it.
struct RangeEntry {
  std::int64_t start = 0;
  std::int64_t end = 0;
  const std::string* domain = nullptr;  // Lives forever. Null for the default domain.
  std::uint32_t tid = 0;
  trace::RangeKind kind = trace::RangeKind::PushPop;
};

/// One of NCCL's.
struct MessageEntry {
  std::int64_t time = 0;
  trace::Message message;
};

struct OpenRange {
  RangeEntry entry;
  std::string name;
  bool ends_capture = false;
};

}  // namespace whywait::injector
