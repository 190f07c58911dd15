#include "injector/cupti/ordering.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "injector/cupti/driver.hpp"
#include "injector/cupti/library.hpp"
#include "injector/host/guest.hpp"

namespace whywait::injector {
namespace {

struct LastRecord {
  std::uint32_t event = 0;
  std::uint32_t correlation = 0;
  std::uint32_t context = 0;
  bool holds = false;  // False once something else may have recorded the event.
  bool shared = false;
};

/// In shards, so that threads with events of their own rarely meet.
struct Events {
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<CUevent, LastRecord> records;
  };

  Shard& shard_of(CUevent event) { return shards[(reinterpret_cast<std::uintptr_t>(event) >> 4) % std::size(shards)]; }

  Shard shards[61];
  std::atomic<std::uint32_t> last_number{0};
};

std::atomic<int> contexts_created{0};

bool is_default_stream(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

void identify_stream(const Api& api, const CUpti_CallbackData& data, CallEntry& entry) {
  auto* stream = parameter_at<CUstream>(data, api.stream_offset);
  CUcontext context = data.context;
  // With several GPUs, a call may name a stream of a context other than the current one.
  if (!is_default_stream(stream) && (context == nullptr || contexts_created.load(std::memory_order_relaxed) > 1) &&
      !(driver().stream_context(stream, &context) &&
        cupti().context_id(context, &entry.stream_context) == CUPTI_SUCCESS)) {
    return;
  }
  std::uint32_t number = 0;
  const bool per_thread = stream == CU_STREAM_PER_THREAD || (stream == nullptr && api.per_thread_default);
  if (cupti().stream_id(context, is_default_stream(stream) ? nullptr : stream, per_thread, &number) == CUPTI_SUCCESS) {
    entry.stream = number;
  }
}

void remember_record(CUevent event, CallEntry& entry) {
  auto& events = immortal<Events>();
  auto& shard = events.shard_of(event);
  const std::lock_guard lock(shard.mutex);
  LastRecord& record = shard.records[event];
  if (record.event == 0) record.event = ++events.last_number;
  record.correlation = entry.correlation;
  record.context = entry.stream_context;
  record.holds = !record.shared;
  entry.event = record.event;
  entry.link = record.correlation;
}

template <typename Test>
void forget_events_if(Test test) {
  for (auto& shard : immortal<Events>().shards) {
    const std::lock_guard lock(shard.mutex);
    std::erase_if(shard.records, [&](const auto& entry) { return test(entry.second); });
  }
}

}  // namespace

void note_awaited_record(const Api& api, const CUpti_CallbackData& data, CallEntry& entry) {
  auto* event = parameter_at<CUevent>(data, api.event_offset);
  auto& shard = immortal<Events>().shard_of(event);
  const std::lock_guard lock(shard.mutex);
  const auto record = shard.records.find(event);
  if (record == shard.records.end() || !record->second.holds) return;
  entry.event = record->second.event;
  entry.link = record->second.correlation;
}

void note_ordering(const Api& api, const CUpti_CallbackData& data, bool captures_open, CallEntry& entry) {
  // Other captured calls show themselves by creating a node.
  if (captures_open && (api.ordering == Ordering::Record || api.ordering == Ordering::StreamWaitEvent)) {
    auto* stream = parameter_at<CUstream>(data, api.stream_offset);
    if (is_capturing(stream == nullptr && api.per_thread_default ? CU_STREAM_PER_THREAD : stream))
      entry.flags |= trace::kCaptured;
  }
  if ((entry.flags & trace::kCaptured) != 0) return;

  entry.ordering = api.ordering;
  entry.stream_context = data.contextUid;
  if (api.ordering == Ordering::ContextSync) {
    auto* context = api.names_context ? parameter_at<CUcontext>(data, 0) : nullptr;
    if (context != nullptr) cupti().context_id(context, &entry.stream_context);
  } else if (api.ordering != Ordering::EventSync) {
    identify_stream(api, data, entry);
  }
  if (api.ordering == Ordering::Record) remember_record(parameter_at<CUevent>(data, api.event_offset), entry);
}

void note_new_context() { ++contexts_created; }

void expect_several_contexts() { contexts_created += 2; }

void forget_event(CUevent event) {
  auto& shard = immortal<Events>().shard_of(event);
  const std::lock_guard lock(shard.mutex);
  shard.records.erase(event);
}

void forget_record(CUevent event) {
  auto& shard = immortal<Events>().shard_of(event);
  const std::lock_guard lock(shard.mutex);
  if (const auto record = shard.records.find(event); record != shard.records.end()) record->second.holds = false;
}

void forget_all_records() {
  forget_events_if([](const LastRecord& record) { return !record.shared; });
}

void forget_events_of_context(CUcontext context) {
  std::uint32_t id = 0;
  if (cupti().context_id(context, &id) != CUPTI_SUCCESS) return forget_all_records();
  forget_events_if([&](const LastRecord& record) { return record.context == id; });
}

void note_shared_event(CUevent event) {
  auto& shard = immortal<Events>().shard_of(event);
  const std::lock_guard lock(shard.mutex);
  LastRecord& record = shard.records[event];
  record.holds = false;
  record.shared = true;
}

}  // namespace whywait::injector
