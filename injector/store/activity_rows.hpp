#pragma once

#include "injector/cupti/records.hpp"
#include "injector/events/buffers.hpp"
#include "injector/store/catalog.hpp"
#include "injector/store/window_borders.hpp"

namespace whywait::injector {

/// Turns CUPTI's activity records into rows.
class ActivityRows {
 public:
  struct Counts {
    std::uint64_t operations = 0;
    std::uint64_t launched_kernels = 0;  // Those outside graphs, with or without times.

    std::uint64_t untimed = 0;
    std::uint64_t unreadable = 0;  // Buffers that ended in a record which CUPTI could not read.
  };

  /// Operations that were issued outside a window get no row.
  ActivityRows(Database& database, Catalog& catalog, const WindowBorders& borders)
      : database_(database), catalog_(catalog), borders_(borders) {}

  void add(const Buffers::Filled& buffer);
  void flush();
  const Counts& counts() const { return counts_; }

 private:
  struct Rows {
    Table* table;
    std::int64_t after, last = 0;
  };

  void read(const Buffers::Filled& buffer);
  bool is_in_window(std::uint32_t correlation);
  void add_record(const CUpti_Activity* record);
  template <typename Record, typename... Rest>
  void add_operation(Table& table, const Record& record, Rest... rest);
  void add_kernel(const records::Kernel& kernel);
  template <typename Record>
  void add_host_function(const Record& record, std::uint64_t node);

  void add_context(const records::Context& record);
  void add_green_context(std::uint32_t context, std::uint32_t parent, std::int64_t sm_count);
  void add_stream(const records::Stream& stream);
  void add_overhead(const records::Overhead& record);
  void add_migration(const records::Migration& migration);

  Database& database_;
  Catalog& catalog_;
  const WindowBorders& borders_;
  Table kernels_{database_, "kernels", 8};
  Table copies_{database_, "copies", 14};
  Table memsets_{database_, "memsets", 9};
  Table host_functions_{database_, "host_functions", 6};
  Table overheads_{database_, "overheads", 5};
  Table migrations_{database_, "migrations", 7};
  std::map<Buffers::Loan, std::vector<Rows>> previews_;
  bool in_window_ = true;
  Counts counts_;
  bool forced_ = false;
};

}  // namespace whywait::injector
