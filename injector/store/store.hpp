#pragma once

#include "injector/events/facts.hpp"
#include "injector/store/activity_rows.hpp"
#include "injector/store/host_rows.hpp"
#include "injector/store/trace_file.hpp"

namespace whywait::injector {

/// Moves everything that was recorded into one trace, and accounts for what did not arrive. It belongs to the writer
/// thread. Everything throws WriteError.
class Store {
 public:
  /// `final_flush` is when CUPTI was made to hand over everything, and until then the end of time.
  Store(const std::string& directory, const Identity& identity, std::int64_t origin, Buffers& buffers,
        const std::atomic<std::int64_t>& final_flush);

  /// Takes what is waiting now, and not what arrives meanwhile.
  void drain();
  void commit();
  void seal(const char* ending);

  TraceFile& file() { return file_; }
  std::int64_t time(std::int64_t realtime) const { return catalog_.time(realtime); }
  /// Grows with each operation, and each call that may have issued one.
  std::uint64_t work() const { return activity_.counts().operations + host_.issuing_calls(); }

 private:
  void take_facts_now();
  void account_for_losses();
  void write_pending(std::int64_t open_since);

  Buffers& buffers_;
  const std::atomic<std::int64_t>& final_flush_;
  TraceFile file_;
  Catalog catalog_;
  WindowBorders borders_;
  ActivityRows activity_{file_.database(), catalog_, borders_};
  HostRows host_{file_.database(), catalog_, borders_, final_flush_};
  std::optional<CaptureInterval> capture_;  // The latest.
  bool changed_ = true;
  std::int64_t last_account_;
  ActivityRows::Counts counted_;
  std::uint64_t counted_drops_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace whywait::injector
