#pragma once

#include "injector/store/catalog.hpp"

namespace whywait::injector {

/// Writes the stacks that have been interned, and their modules.
class StackRows {
 public:
  /// A stack is news only once. So where a process writes `several_traces`, all are kept, and each trace gets those
  /// that its rows name.
  StackRows(Database& database, Catalog& catalog, bool several_traces)
      : database_(database), catalog_(catalog), several_traces_(several_traces) {}

  void flush();

 private:
  Database& database_;
  Catalog& catalog_;
  const bool several_traces_;
  std::size_t modules_written_ = 0;
};

}  // namespace whywait::injector
