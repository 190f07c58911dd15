#pragma once

#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <string>

#include "injector/events/buffers.hpp"
#include "injector/host/identity.hpp"
#include "trace/options.hpp"

namespace whywait::injector {

class Store;

/// The thread that does all of the recorder's writing, so that a slow or full disk holds up nothing else.
class Writer {
 public:
  /// The ending after which a trace is never unsealed, and the thread ends.
  static constexpr const char* kBlockEnding = "block";

  explicit Writer(Buffers& buffers) : buffers_(buffers) {}

  /// Waits a moment for the file, so that even a process which crashes at once leaves a trace. Only while
  /// has_ended().
  void start(const trace::Options& options, Identity identity, std::int64_t origin);
  bool has_ended() const { return ended_; }

  // These wait until all that was handed over before is on disk, or the writer has stalled or failed.
  void commit();
  void seal(const char* ending);
  /// Goes on after seal().
  void unseal();

  /// Says that CUPTI is about to hand over everything up to now, and perhaps nothing later.
  void expect_final_flush();

  /// Whether nothing more should be recorded: a write failed, or the size limit is near.
  bool wants_no_more() const { return wants_no_more_; }
  /// Grows for as long as the writer gets on with its work.
  static std::uint64_t progress();
  /// When it last saw work issued or finished (steady clock).
  std::int64_t last_work() const { return last_work_; }
  /// Empty if there is no file.
  std::string path();
  /// Why there is none, for a block. Otherwise stderr is told.
  std::string failure();

 private:
  enum class Order : std::uint8_t { None, Commit, Seal, Unseal };
  static constexpr std::int64_t kNotYet = std::numeric_limits<std::int64_t>::max();

  void run(const Identity& identity, std::int64_t origin);
  void serve(Store& store);
  void drain(Store& store);
  void ask(Order order);

  trace::Options options_;
  Buffers& buffers_;
  std::mutex asking_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Order order_ = Order::None;
  std::atomic<bool> ended_{true};
  std::string path_, failure_;
  std::atomic<const char*> ending_{nullptr};
  std::atomic<std::int64_t> final_flush_{kNotYet};
  std::atomic<bool> wants_no_more_{false};

  std::atomic<std::int64_t> last_work_{0};
};

}  // namespace whywait::injector
