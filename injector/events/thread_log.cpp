#include "injector/events/thread_log.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "injector/host/guest.hpp"

namespace whywait::injector {
namespace {

constexpr std::size_t kChunkBytes = 16 << 10;
constexpr std::size_t kMostChunks = (40 << 20) / kChunkBytes;

struct EntryHeader {
  std::uint32_t tag;
  std::uint32_t text_size;
};

thread_local ThreadLog* own_log = nullptr;
std::atomic<bool> crowded{false};

}  // namespace

struct ThreadLog::Chunk {
  std::atomic<std::uint32_t> used{0};
  std::atomic<Chunk*> next{nullptr};
  char bytes[kChunkBytes];
};

struct ThreadLog::Shared {
  Shared() {
    pthread_key_create(&exit_key, retire);
    pthread_atfork(nullptr, nullptr, [] {
      if (own_log != nullptr) own_log->tid_ = getpid();
    });
  }

  void recycle(Chunk* chunk) {
    const std::lock_guard lock(shared_mutex());
    chunk->next = spare;
    spare = chunk;
    count_chunks(-1);
  }

  /// Each thread keeps a chunk even when it is idle.
  std::size_t idle_chunks() const { return 2 * std::min(logs.size(), kMostChunks); }

  void count_chunks(int change) {
    chunks_in_use += change;
    const bool now = chunks_in_use > kMostChunks / 2 + idle_chunks();
    if (crowded != now) crowded = now;
  }

  void forget(const ThreadLog* log) {
    std::vector<std::shared_ptr<ThreadLog>> before;  // Released after the lock, which the log's destructor takes.
    const std::lock_guard lock(shared_mutex());
    before = logs;
    std::erase_if(logs, [&](const auto& other) { return other.get() == log; });
  }

  pthread_key_t exit_key{};
  std::vector<std::shared_ptr<ThreadLog>> logs;
  Chunk* spare = nullptr;
  std::size_t chunks_in_use = 0;
  std::atomic<std::uint64_t> dropped{0};
};

ThreadLog::ThreadLog() : tid_(syscall(SYS_gettid)) {}

ThreadLog::~ThreadLog() {
  if (Chunk* chunk = first_) immortal<Shared>().recycle(chunk);
}

[[gnu::hot]] ThreadLog& ThreadLog::mine() {
  if (own_log != nullptr) [[likely]]
    return *own_log;
  auto& shared = immortal<Shared>();
  const auto log = std::make_shared<ThreadLog>();
  const std::lock_guard lock(shared_mutex());
  shared.logs.push_back(log);
  pthread_setspecific(shared.exit_key, log.get());
  return *(own_log = log.get());
}

void ThreadLog::retire(void* pointer) {
  auto* log = static_cast<ThreadLog*>(pointer);
  own_log = nullptr;
  if (log->last_ == nullptr) {
    shielded([&] { immortal<Shared>().forget(log); });
  } else {
    log->retired_ = true;
  }
}

std::vector<std::shared_ptr<ThreadLog>> ThreadLog::all() {
  auto& shared = immortal<Shared>();
  const std::lock_guard lock(shared_mutex());
  return shared.logs;
}

std::vector<std::uint32_t> ThreadLog::living_callers() {
  std::vector<std::uint32_t> tids;
  for (const auto& log : all()) {
    if (log->shown_.api != nullptr && !log->retired_) tids.push_back(log->tid_);
  }
  return tids;
}

std::uint64_t ThreadLog::take_dropped() { return immortal<Shared>().dropped.exchange(0); }

bool ThreadLog::is_crowded() { return crowded.load(std::memory_order_relaxed); }

ThreadLog::Chunk* ThreadLog::grow() {
  auto& shared = immortal<Shared>();
  Chunk* chunk = nullptr;
  {
    const std::lock_guard lock(shared_mutex());
    if (shared.chunks_in_use >= kMostChunks + shared.idle_chunks()) return nullptr;
    shared.count_chunks(1);
    chunk = shared.spare;
    if (chunk != nullptr) shared.spare = chunk->next;
  }
  if (chunk == nullptr) chunk = new Chunk;
  chunk->used = 0;
  chunk->next = nullptr;
  (last_ == nullptr ? first_ : last_.load()->next) = chunk;
  return last_ = chunk;
}

[[gnu::hot]] void ThreadLog::append(const void* entry, std::size_t size, Tag tag, std::string_view text) {
  const EntryHeader header{tag, static_cast<std::uint32_t>(text.size())};
  const std::size_t total = sizeof header + size + header.text_size;
  Chunk* chunk = last_.load(std::memory_order_relaxed);
  if (chunk == nullptr || chunk->used.load(std::memory_order_relaxed) + total > kChunkBytes) chunk = grow();
  if (chunk == nullptr) {
    ++immortal<Shared>().dropped;
    return;
  }
  const std::uint32_t used = chunk->used.load(std::memory_order_relaxed);
  char* place = chunk->bytes + used;
  // The writer's core had these lines last.
  for (const std::size_t ahead : {256, 320}) __builtin_prefetch(place + ahead, 1);
  std::memcpy(place, &header, sizeof header);
  std::memcpy(place + sizeof header, entry, size);
  if (!text.empty()) text.copy(place + sizeof header + size, header.text_size);
  chunk->used.store(used + total, std::memory_order_release);
}

void ThreadLog::drain(Reader& reader) {
  // A thread that outruns the writer must not keep it from the others.
  const Chunk* const newest = last_;
  for (Chunk* chunk = newest == nullptr ? nullptr : first_.load(); chunk != nullptr;) {
    const std::uint32_t used = chunk->used.load(std::memory_order_acquire);
    const auto take = [&](auto value) {
      std::memcpy(&value, chunk->bytes + read_, sizeof value);
      read_ += sizeof value;
      return value;
    };
    while (read_ < used) {
      const auto header = take(EntryHeader{});
      const auto text = [&] {
        return std::string_view(chunk->bytes + std::exchange(read_, read_ + header.text_size), header.text_size);
      };
      if (header.tag == kCall) {
        const auto call = take(CallEntry{});
        reader.on_call(tid_, call, text());
      } else if (header.tag == kNode) {
        const auto node = take(NodeEntry{});
        reader.on_node(node, text());
      } else if (header.tag == kMessage) {
        reader.on_message(tid_, take(MessageEntry{}));
      } else {
        const auto range = take(RangeEntry{});
        reader.on_range(range, text());
      }
    }
    if (chunk == newest) return;
    Chunk* const next = first_ = chunk->next.load();
    read_ = 0;
    immortal<Shared>().recycle(chunk);
    chunk = next;
  }
}

void ThreadLog::drain_all(Reader& reader) {
  for (const auto& log : all()) {
    const bool retired = log->retired_;
    log->drain(reader);
    if (retired) immortal<Shared>().forget(log.get());
  }
}

[[gnu::hot]] void ThreadLog::show_call(const CallEntry& call) {
  shown_.api.store(call.api, std::memory_order_release);
  shown_.correlation.store(call.correlation, std::memory_order_release);
  shown_.context.store(call.context, std::memory_order_release);
  shown_.stack.store(call.stack, std::memory_order_release);
  shown_.start.store(call.start, std::memory_order_release);
}

std::optional<CallEntry> ThreadLog::shown_call() const {
  const CallEntry call{.start = shown_.start,
                       .api = shown_.api,
                       .correlation = shown_.correlation,
                       .context = shown_.context,
                       .stack = shown_.stack};
  if (call.start == 0 || call.start != shown_.start) return std::nullopt;
  return call;
}

}  // namespace whywait::injector
