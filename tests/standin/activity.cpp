#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <limits>
#include <list>
#include <mutex>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "tests/standin/core.hpp"

namespace standin {
namespace {

struct Buffer {
  std::uint8_t* data = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::thread::id filler;  // Nobody, once it is full.
  bool unfinished = false;
};

struct Activity {
  std::mutex mutex;  // As in the real one, it is held while a buffer is requested.
  std::mutex delivering;
  std::condition_variable filled;
  std::list<Buffer> buffers;
  std::atomic<CUpti_BuffersCallbackRequestFunc> request{nullptr};
  std::atomic<CUpti_BuffersCallbackCompleteFunc> complete{nullptr};
  std::atomic<bool> enabled[128]{};
  std::atomic<bool> zeroed{false};
  std::atomic<std::size_t> dropped{0};
  std::atomic<std::uint64_t> delivered_kernels{0};
  std::minstd_rand random{1};
};
Activity& activity = *new Activity;

/// 0 for a kind that cannot be read.
std::size_t record_size(int kind) {
  const std::uint32_t version = cupti_version();
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return version >= 130200 ? 224 : version >= 130000 ? 216 : 208;
    case CUPTI_ACTIVITY_KIND_MEMCPY: return version >= 26 ? 96 : 88;
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return 96;
    case CUPTI_ACTIVITY_KIND_MEMSET: return 88;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return version >= 26 ? 56 : 24;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return version >= 26 ? 56 : 40;
    case CUPTI_ACTIVITY_KIND_CONTEXT: return version >= 130200 ? 40 : version >= 23 ? 32 : version == 22 ? 24 : 16;
    case CUPTI_ACTIVITY_KIND_STREAM: return 24;
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return version >= 22 ? 56 : 40;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return version >= 26 ? 104 : 64;
    case kGraphHostNodeKind: return 56;
    case kHostLaunchKind: return 48;
    case kGreenContextKind: return 152;
    default: return 0;
  }
}

int kind_at(const void* record) { return *static_cast<const int*>(record); }

/// As CUPTI 12.4 and 13.0 were seen to mark a record that still lacks its times.
constexpr int kUnfinishedBit = std::numeric_limits<int>::min();

template <typename Visit>
void unmark_unfinished(const Buffer& buffer, Visit visit) {
  for (std::size_t at = 0; buffer.unfinished && at < buffer.used; at += record_size(kind_at(buffer.data + at))) {
    if (kind_at(buffer.data + at) >= 0) continue;
    visit(*reinterpret_cast<CUpti_ActivityKernel9*>(buffer.data + at));
    *reinterpret_cast<int*>(buffer.data + at) ^= kUnfinishedBit;
  }
}

void shuffle_and_complete(const Buffer& buffer) {
  unmark_unfinished(buffer, [](CUpti_ActivityKernel9&) {});
  const std::vector<std::uint8_t> copy(buffer.data, buffer.data + buffer.used);
  std::vector<const std::uint8_t*> records;
  for (std::size_t at = 0; at < copy.size() && record_size(kind_at(&copy[at])) != 0;
       at += record_size(kind_at(&copy[at]))) {
    records.push_back(&copy[at]);
  }
  std::shuffle(records.begin(), records.end(), activity.random);
  std::uint8_t* place = buffer.data;
  std::uint64_t kernels = 0;
  for (const std::uint8_t* record : records) {
    kernels += kind_at(record) == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    place = std::copy_n(record, record_size(kind_at(record)), place);
  }
  activity.complete.load()(nullptr, 0, buffer.data, buffer.size, buffer.used);
  activity.delivered_kernels += kernels;
}

template <typename Eligible>
void deliver(Eligible eligible) {
  const std::lock_guard one_at_a_time(activity.delivering);
  std::vector<Buffer> ready;
  {
    const std::lock_guard lock(activity.mutex);
    std::copy_if(activity.buffers.rbegin(), activity.buffers.rend(), std::back_inserter(ready), eligible);
    activity.buffers.remove_if(eligible);
  }
  activity.filled.notify_all();
  for (const Buffer& buffer : ready) shuffle_and_complete(buffer);
}

bool is_full_and_finished(const Buffer& buffer) { return buffer.filler == std::thread::id() && !buffer.unfinished; }

/// CUPTI 12, whose threads share their buffers, puts the overhead of each flush behind the work that it holds.
void note_flush_in_held_buffers() {
  const std::lock_guard lock(activity.mutex);
  for (Buffer& buffer : activity.buffers) {
    const std::size_t size = record_size(CUPTI_ACTIVITY_KIND_OVERHEAD);
    if (!buffer.unfinished || buffer.used + size > buffer.size) continue;
    *reinterpret_cast<int*>(buffer.data + std::exchange(buffer.used, buffer.used + size)) =
        CUPTI_ACTIVITY_KIND_OVERHEAD;
  }
}

[[noreturn]] void* deliver_full_buffers(void*) {
  while (true) {
    std::unique_lock lock(activity.mutex);
    activity.filled.wait(
        lock, [] { return std::any_of(activity.buffers.begin(), activity.buffers.end(), is_full_and_finished); });
    lock.unlock();
    deliver(is_full_and_finished);
  }
}

/// Not std::thread, which would throw through CUPTI's C interface where no thread can start.
void start_worker() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t worker{}; pthread_create(&worker, nullptr, deliver_full_buffers, nullptr) == 0) pthread_detach(worker);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

void emit(const void* record, std::size_t size, bool unfinished) {
  const int kind = kind_at(record);
  if (!activity.enabled[kind]) return;
  std::unique_lock lock(activity.mutex);
  if (fault == Fault::SlowLock) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  // A real program could not run this far ahead of the GPU either.
  activity.filled.wait(
      lock, [] { return std::count_if(activity.buffers.begin(), activity.buffers.end(), is_full_and_finished) < 8; });
  auto buffer = std::find_if(activity.buffers.begin(), activity.buffers.end(),
                             [](const Buffer& other) { return other.filler == std::this_thread::get_id(); });
  if (buffer != activity.buffers.end() && buffer->used + record_size(kind) > buffer->size) {
    buffer->filler = {};
    buffer = activity.buffers.end();
    activity.filled.notify_all();
  }
  if (buffer == activity.buffers.end()) {
    buffer = activity.buffers.insert(buffer, {.filler = std::this_thread::get_id()});
    std::size_t most_records = 0;
    activity.request.load()(&buffer->data, &buffer->size, &most_records);
  }
  std::uint8_t* place = buffer->data + buffer->used;  // Crashes on a null buffer, as CUPTI did before 12.9.
  if (activity.zeroed && *place != 0) std::abort();
  std::memset(place, 0, record_size(kind));
  std::memcpy(place, record, fault == Fault::Unreadable ? 0 : std::min(size, record_size(kind)));
  if (unfinished) *reinterpret_cast<int*>(place) |= kUnfinishedBit;
  buffer->used += record_size(kind);
  buffer->unfinished = buffer->unfinished || unfinished;
}

void finish_kernels(std::uint64_t start, std::uint64_t end) {
  const std::lock_guard lock(activity.mutex);
  for (Buffer& buffer : activity.buffers) {
    unmark_unfinished(buffer, [&](CUpti_ActivityKernel9& kernel) { kernel.start = start, kernel.end = end; });
    buffer.unfinished = false;
  }
}

void overwrite_launch(std::uint32_t correlation, std::uint64_t end) {
  const std::lock_guard lock(activity.mutex);
  for (const Buffer& buffer : activity.buffers) {
    for (std::size_t at = 0; at < buffer.used; at += record_size(kind_at(buffer.data + at) & ~kUnfinishedBit)) {
      auto& kernel = *reinterpret_cast<CUpti_ActivityKernel9*>(buffer.data + at);
      if (kernel.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel.correlationId == correlation) kernel.end = end;
    }
  }
}

void count_dropped_record() { ++activity.dropped; }

void disable_all_activity() {
  for (auto& enabled : activity.enabled) enabled = false;
}

}  // namespace standin

using standin::activity;

bool standin_is_recording() { return activity.enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]; }

std::uint64_t standin_delivered_kernels() { return activity.delivered_kernels; }

STANDIN_API CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                                       CUpti_BuffersCallbackCompleteFunc complete) {
  activity.request = request;
  if (activity.complete.exchange(complete) == nullptr) standin::start_worker();
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t*, void* value) {
  if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
    activity.zeroed = *static_cast<std::uint8_t*>(value) != 0;
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (standin::fault == Fault::Refuse) return CUPTI_ERROR_UNKNOWN;
  activity.enabled[kind] = true;
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  activity.enabled[kind] = false;
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  while (standin::fault == Fault::StuckFlush) std::this_thread::sleep_for(std::chrono::seconds(1));
  standin::emit_held_migrations();
  standin::note_flush_in_held_buffers();
  standin::deliver([&](const standin::Buffer& buffer) { return flags != 0 || !buffer.unfinished; });
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t size, CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + standin::record_size((*record)->kind);
  if (next >= buffer + size) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (standin::record_size(standin::kind_at(next)) == 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  const std::lock_guard lock(activity.mutex);
  *dropped = activity.dropped.exchange(0);
  return CUPTI_SUCCESS;
}

STANDIN_API CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                                   std::uint32_t) {
  return std::getenv("STANDIN_NO_MIGRATIONS") == nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
}
