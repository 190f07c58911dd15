#pragma once

#include <atomic>
#include <vector>

#include "injector/events/thread_log.hpp"
#include "injector/host/environment.hpp"
#include "injector/store/attention.hpp"
#include "injector/store/given_rows.hpp"
#include "injector/store/stack_rows.hpp"
#include "injector/store/window_borders.hpp"

namespace whywait::injector {

/// Turns what the host's threads logged into rows: CUDA calls and what they were given, MPI calls, ranges and stacks.
class HostRows final : private ThreadLog::Reader {
 public:
  /// Launches that end after `final_flush`, which may be set in the middle of a drain, are left out of launches().
  HostRows(Database& database, Catalog& catalog, WindowBorders& borders, const std::atomic<std::int64_t>& final_flush)
      : database_(database), catalog_(catalog), borders_(borders), final_flush_(final_flush) {}

  /// Takes everything logged so far. MPI calls are kept if they ended in [mpi_from, mpi_until].
  void drain(std::int64_t mpi_from, std::int64_t mpi_until);
  void flush();

  /// Writes the calls and ranges that began before `time` and are still open, in place of the last such rows.
  void show_open(std::int64_t time);
  void hide_open();

  /// Kernel launches that succeeded and were not captured, so that each must have a kernel record.
  std::uint64_t launches() const { return launches_; }
  /// All that returned, but for syncs, queries and event records.
  std::uint64_t issuing_calls() const { return issuing_calls_; }
  std::uint64_t dropped() const { return dropped_; }
  std::int64_t rows() const { return calls_.rows() + ranges_.rows() + nodes_.rows(); }

 private:
  void on_call(std::uint32_t tid, const CallEntry& call, std::string_view given) override;
  void on_node(const NodeEntry& node, std::string_view given) override;
  void on_range(const RangeEntry& range, std::string_view name) override;
  void on_message(std::uint32_t tid, const MessageEntry& entry) override;
  void add_message(std::int64_t time, std::uint32_t tid, std::int64_t done, std::int64_t done_thread,
                   const trace::Message& message);
  void add_ordering(const CallEntry& call, std::int64_t stream);
  bool is_of_an_earlier_trace(std::int64_t end) const { return in_blocks_ && end != 0 && catalog_.time(end) < 0; }

  Database& database_;
  Catalog& catalog_;
  WindowBorders& borders_;
  const std::atomic<std::int64_t>& final_flush_;
  const bool in_blocks_ = settings().options.in_blocks;
  StackRows stacks_{database_, catalog_, in_blocks_};
  Table calls_{database_, "calls", 12};
  Table nodes_{database_, "node_arguments", 3};
  Table event_records_{database_, "event_records", 4};
  Table syncs_{database_, "syncs", 6};
  Table ranges_{database_, "ranges", 6};
  Table messages_{database_, "messages", 12};
  AllocationRows allocations_{database_, catalog_};
  GivenRows given_{database_, allocations_};
  Attention attention_;
  std::vector<std::int64_t> open_call_rows_;
  std::vector<std::int64_t> open_range_rows_;
  std::uint64_t launches_ = 0;
  std::uint64_t issuing_calls_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace whywait::injector
