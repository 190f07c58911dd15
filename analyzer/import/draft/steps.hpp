#pragma once

#include "analyzer/import/draft/draft.hpp"

/// The steps of `assemble`, in its order.
namespace whywait::import {

/// Drops records dated far from the rest, and closes those still open.
void bound_times(Draft& draft);
/// Builds the devices, streams and threads, in an order that does not depend on that of the records.
void build_topology(Draft& draft);
void sort_records(Draft& draft);
/// Gives operations their calls, and syncs their streams and event records.
void link_records(Draft& draft);
/// Leaves each thread's calls apart from each other.
void flatten_calls(Draft& draft);
/// Gives calls what their operations and neighbours tell of them: their stream, and whether they were captured.
void describe_calls(model::Process& process);
/// Gives calls that have no stack the scopes around them as one.
void stack_scopes(Draft& draft);
/// Gives overheads their thread, and drops those that held up no thread that uses CUDA.
void place_overheads(model::Process& process);
/// Moves moment 0 next to the records, if it is not there already.
void rebase_times(model::Process& process);

/// The order of calls: by start, an empty one before a longer one, and an outer one before those inside it.
std::vector<Index> call_order(const model::Calls& calls, const std::vector<Correlation>& correlations);

/// Replaces a column by the given rows of it.
template <typename Value>
void take_rows(std::vector<Value>& column, const std::vector<Index>& rows) {
  std::vector<Value> taken;
  taken.reserve(rows.size());
  for (const Index row : rows) taken.push_back(column[row]);
  column = std::move(taken);
}

template <typename Table>
void take_table_rows(Table& table, const std::vector<Index>& rows) {
  table.for_each_column([&](auto& column) { take_rows(column, rows); });
}

}  // namespace whywait::import
