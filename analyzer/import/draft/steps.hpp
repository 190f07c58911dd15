#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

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
/// Gives graph nodes that have no correlation id their launch, and returns how many are left without.
std::size_t link_graph_bodies(model::Process& process, std::span<const OpId> nodes);
/// Leaves each thread's calls apart from each other.
void flatten_calls(Draft& draft);
/// Gives calls what their operations and neighbours tell of them: their stream, and whether they were captured.
void describe_calls(model::Process& process);
/// Puts calls that leave no operation on the legacy default stream, where they are seen to be barriers.
void find_hidden_barriers(model::Process& process);
/// Gives a device's contexts one parent, where they are seen not to take turns.
void find_green_contexts(model::Process& process);
/// Gives messages their kernels or calls, and drops those that have none.
void link_messages(Draft& draft);
/// Moves all operations by the few microseconds that the GPU's clock is seen to be off the host's.
void align_clocks(model::Process& process);
void count_early_starts(Draft& draft);
/// Turns the scopes into calls' stacks and into spans of the host.
void stack_scopes(Draft& draft);
/// Sorts the host's spans, and leaves those of each thread apart from each other.
void flatten_spans(Draft& draft);
/// Keeps of the profiler's events what tells its cost.
void summarize_profiler_events(Draft& draft);
/// Gives overheads their thread, and drops those that held up no thread that uses CUDA.
void place_overheads(model::Process& process);
/// Moves moment 0 next to the records, if it is not there already.
void rebase_times(model::Process& process);

/// The order of calls: by start, an empty one before a longer one, and an outer one before those inside it.
Table<CallId, CallId> call_order(const model::Calls& calls, const Table<CallId, Correlation>& correlations);

/// Replaces the columns of a table, and one more beside it, by the given rows of each. No row may be given twice.
template <typename Columns, typename RowId>
void take_rows(Columns& table, Table<RowId, Correlation>& correlations, const Table<RowId, RowId>& rows) {
  // One buffer serves every column: fresh memory costs more than copying back.
  std::vector<std::byte> buffer(rows.size() * sizeof(std::uint64_t));
  const auto take = [&]<typename Value>(Table<RowId, Value>& column) {
    static_assert(std::is_trivially_copyable_v<Value> && sizeof(Value) <= sizeof(std::uint64_t));
    // Many columns are not filled in yet.
    if (rows.empty() || std::memcmp(column.data(), column.data() + 1, (column.size() - 1) * sizeof(Value)) == 0)
      return column.resize(rows.size());
    const Value* const values = column.data();
    std::byte* next = buffer.data();
    for (const RowId row : rows)
      std::memcpy(std::exchange(next, next + sizeof(Value)), values + row.row(), sizeof(Value));
    column.resize(rows.size());
    std::memcpy(static_cast<void*>(column.data()), buffer.data(), rows.size() * sizeof(Value));
  };
  table.for_each_column(take);
  take(correlations);
}

/// The median, or 0 of none.
Time middle_of(std::vector<Time> times);

}  // namespace whywait::import
