#include <algorithm>
#include <numeric>
#include <tuple>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/model/side_by_side.hpp"

namespace whywait::import {
namespace {

/// Rows by start, and by `before` among equal starts. Traces are long sorted runs laid end to end (one for each
/// table, thread or buffer), so merging the runs takes a few passes where a general sort takes twenty.
template <typename RowId, typename Before>
Table<RowId, RowId> order_by_start(const Table<RowId, Time>& start, Before before) {
  const auto less = [&](RowId a, RowId b) { return start[a] != start[b] ? start[a] < start[b] : before(a, b); };
  Table<RowId, RowId> rows(start.size());
  std::iota(rows.begin(), rows.end(), RowId(0));
  std::vector<Index> bounds = {0};
  for (Index row = 1; row < rows.size(); ++row) {
    if (less(RowId(row), RowId(row - 1))) bounds.push_back(row);
  }
  bounds.push_back(static_cast<Index>(rows.size()));
  while (bounds.size() > 2) {
    std::vector<Index> merged = {0};
    for (std::size_t run = 0; run + 1 < bounds.size(); run += 2) {
      const Index end = bounds[std::min(run + 2, bounds.size() - 1)];
      const auto middle = rows.begin() + bounds[run + 1];
      if (middle != rows.begin() + end) {
        // Neighbouring runs often overlap only at their seam.
        std::inplace_merge(std::upper_bound(rows.begin() + bounds[run], middle, *middle, less), middle,
                           std::lower_bound(middle, rows.begin() + end, middle[-1], less), less);
      }
      merged.push_back(end);
    }
    bounds = std::move(merged);
  }
  return rows;
}

template <typename Columns, typename RowId>
void reorder(Columns& table, Table<RowId, Correlation>& correlations, const Table<RowId, RowId>& order) {
  if (!std::is_sorted(order.begin(), order.end())) take_rows(table, correlations, order);
}

template <typename Record>
void sort_outer_first(std::vector<Record>& records) {
  const auto less = [](const Record& a, const Record& b) {
    return std::tie(a.start, b.end) < std::tie(b.start, a.end);
  };
  if (!std::is_sorted(records.begin(), records.end(), less)) std::stable_sort(records.begin(), records.end(), less);
}

}  // namespace

Table<CallId, CallId> call_order(const model::Calls& calls, const Table<CallId, Correlation>& correlations) {
  const auto key = [&](CallId call) {
    const Time length = calls.duration(call);
    return std::tuple(length != 0, -length, correlations[call]);
  };
  return order_by_start(calls.start, [&](CallId a, CallId b) { return key(a) < key(b); });
}

void sort_records(Draft& draft) {
  model::Process& process = draft.process;
  const model::Operations& ops = process.ops;
  const auto key = [&](OpId op) { return std::tuple(ops.end[op], draft.op_correlations[op], ops.stream[op]); };
  const auto sort_calls = [&] {
    reorder(process.calls, draft.call_correlations, call_order(process.calls, draft.call_correlations));
  };
  const auto sort_ops = [&] {
    reorder(process.ops, draft.op_correlations,
            order_by_start(ops.start, [&](OpId a, OpId b) { return key(a) < key(b); }));
  };
  model::side_by_side(ops.size(), {sort_calls, sort_ops});
  sort_outer_first(process.ranges);
  sort_outer_first(process.overheads);
  sort_outer_first(process.migrations);
  sort_outer_first(process.captures);
  sort_outer_first(draft.scopes);
}

}  // namespace whywait::import
