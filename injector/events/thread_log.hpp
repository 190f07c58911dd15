#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "injector/events/entries.hpp"
#include "injector/events/given.hpp"

namespace whywait::injector {

/// One thread's calls and ranges on their way to the writer. Appending takes no lock except to get the next chunk,
/// and drops the entry if the writer is too far behind.
class ThreadLog {
 public:
  static constexpr std::size_t kLongestName = 2000;

  class Reader {
   public:
    virtual void on_call(std::uint32_t tid, const CallEntry& call, std::string_view given) = 0;
    virtual void on_node(const NodeEntry& node, std::string_view given) = 0;
    virtual void on_range(const RangeEntry& range, std::string_view name) = 0;
    virtual void on_message(std::uint32_t tid, const MessageEntry& entry) = 0;

   protected:
    ~Reader() = default;
  };

  ThreadLog();
  ~ThreadLog();

  static ThreadLog& mine();
  static std::vector<std::shared_ptr<ThreadLog>> all();
  /// The tids of the threads that have begun a recorded call, and have not ended.
  static std::vector<std::uint32_t> living_callers();
  /// Reads what every thread has appended so far. For the writer alone.
  static void drain_all(Reader& reader);
  /// The entries dropped since this was last asked.
  static std::uint64_t take_dropped();
  /// Whether the writer is so far behind that arguments would take the room of calls.
  static bool is_crowded();

  std::uint32_t tid() const { return tid_; }
  void append(const CallEntry& call, std::string_view bytes) { append(&call, sizeof call, kCall, bytes); }
  void append(const NodeEntry& node, std::string_view bytes) { append(&node, sizeof node, kNode, bytes); }
  void append(const MessageEntry& entry) { append(&entry, sizeof entry, kMessage, {}); }
  void append(const RangeEntry& range, std::string_view name) {
    append(&range, sizeof range, kRange, name.substr(0, kLongestName));
  }

  /// Shows the writer the call that this thread is in, in case it never returns.
  void show_call(const CallEntry& call);
  void hide_call() { shown_.start.store(0, std::memory_order_release); }
  std::optional<CallEntry> shown_call() const;

  Given given;  // For this thread alone.

  std::mutex ranges_mutex;             // Contended only when the writer looks for ranges that are still open.
  std::vector<OpenRange> open_ranges;  // Innermost last.

 private:
  enum Tag : std::uint32_t { kCall, kNode, kRange, kMessage };
  struct Chunk;
  struct Shared;

  void append(const void* entry, std::size_t size, Tag tag, std::string_view text);
  Chunk* grow();
  void drain(Reader& reader);
  static void retire(void* log);

  std::uint32_t tid_;
  std::atomic<Chunk*> last_{nullptr};   // The thread's end.
  std::atomic<Chunk*> first_{nullptr};  // The writer's end.
  std::uint32_t read_ = 0;
  std::atomic<bool> retired_{false};
  struct {
    std::atomic<std::int64_t> start{0};
    std::atomic<const ApiName*> api{nullptr};
    std::atomic<std::uint32_t> correlation{0}, context{0}, stack{0};
  } shown_;
};

}  // namespace whywait::injector
