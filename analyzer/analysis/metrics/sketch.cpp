#include "analyzer/analysis/metrics/sketch.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using Cell = Sketch::Cell;

constexpr std::size_t kMostStreams = 8, kMostThreads = 2;
constexpr Index kFewestOps = 3;
constexpr EnumArray<model::OpKind, Cell, model::kOpKinds> kCellOf{
    {Cell::Kernel, Cell::Collective, Cell::Upload, Cell::Download, Cell::OtherCopy, Cell::OtherCopy, Cell::OtherCopy}};

/// Visits each column that `when` reaches, with the share of it that it covers.
template <typename Visit>
void for_each_column(Interval span, Interval when, Visit visit) {
  const double scale = Sketch::kColumns / static_cast<double>(std::max<Time>(1, span.length()));
  const double from = std::max(0.0, scale * static_cast<double>(when.start - span.start));
  const double to = std::min<double>(Sketch::kColumns, scale * static_cast<double>(when.end - span.start));
  for (auto column = static_cast<std::size_t>(std::min<double>(from, Sketch::kColumns));
       static_cast<double>(column) < to; ++column)
    visit(column, std::min(to, column + 1.0) - std::max(from, 1.0 * column));
}

class Canvas {
 public:
  void paint(Interval span, Interval when, Cell cell) {
    for_each_column(span, when, [&](std::size_t column, double covered) {
      columns_[column][cell] += covered;
      ops_[column] += cell < Cell::Held;
    });
  }

  /// Any operation shows, however short; a wait shows where it takes a good part of the column.
  std::vector<Cell> cells() const {
    std::vector<Cell> cells;
    for (const auto& column : columns_) {
      const auto longest =
          std::max_element(column.values.begin() + 1, column.values.begin() + static_cast<int>(Cell::Held));
      Cell cell = *longest > 0 ? static_cast<Cell>(longest - column.values.begin()) : Cell::Idle;
      const double busy =
          std::accumulate(column.values.begin(), column.values.begin() + static_cast<int>(Cell::Held), 0.0);
      if (cell == Cell::Kernel && busy < 0.5 && ops_[cells.size()] >= kFewestOps) cell = Cell::Sparse;
      if (column[Cell::Held] > 0.25 && cell == Cell::Idle) cell = Cell::Held;
      if (column[Cell::Calling] > 0) cell = Cell::Calling;
      if (column[Cell::Blocked] > std::max(0.25, column[Cell::Calling])) cell = Cell::Blocked;
      cells.push_back(cell);
    }
    return cells;
  }

 private:
  std::array<EnumArray<Cell, double, Sketch::kCells>, Sketch::kColumns> columns_{};
  std::array<Index, Sketch::kColumns> ops_{};
};

void choose_span(const Graph& graph, const Window& window, Sketch& sketch) {
  sketch.span = window.steady.empty() ? window.all.hull() : window.steady_part().hull();
  sketch.what = "the steady part";
  if (window.iterations.empty()) return;
  std::vector<const Stretch*> by_length;
  for (const Stretch& iteration : window.iterations) by_length.push_back(&iteration);
  std::stable_sort(by_length.begin(), by_length.end(),
                   [](const Stretch* a, const Stretch* b) { return a->span.length() < b->span.length(); });
  const Stretch* first = by_length[(by_length.size() - 1) / 2];
  const auto ops_before = [&](Time moment) { return graph.order.first_op[first_call_from(graph.process, moment)]; };
  const bool tiny = ops_before(first->issue.end) - ops_before(first->issue.start) < kFewestOps;
  const Stretch* last = std::min(first + (tiny ? 3 : 0), &window.iterations.back());
  sketch.span = {first->span.start, last->span.end};
  sketch.what = first == last ? "a median iteration" : count_text(last - first + 1, "iteration");
}

/// Draws the busiest of `rows` threads or streams, in their own order. `for_each_mark(visit)` visits what all of them
/// did. A canvas is large, so they are first only weighed.
template <typename RowId, typename ForEachMark, typename Label>
void add_lanes(std::size_t rows, std::size_t most, ForEachMark for_each_mark, Label label, Sketch& sketch) {
  Table<RowId, std::optional<double>> totals(rows);
  for_each_mark([&](RowId row, Interval when, Cell cell) {
    double total = totals[row].value_or(0);
    if (cell != Cell::Held) for_each_column(sketch.span, when, [&](std::size_t, double covered) { total += covered; });
    totals[row] = total;
  });
  std::vector<std::pair<double, RowId>> busiest;
  for (const RowId row : totals.ids()) {
    if (const std::optional<double> total = totals[row]) busiest.emplace_back(-*total, row);
  }
  std::sort(busiest.begin(), busiest.end());
  std::map<RowId, Canvas> canvases;
  for (std::size_t at = 0; at < std::min(most, busiest.size()); ++at) canvases.try_emplace(busiest[at].second);
  sketch.lanes_left_out += busiest.size() - canvases.size();
  for_each_mark([&](RowId row, Interval when, Cell cell) {
    if (const auto found = canvases.find(row); found != canvases.end()) found->second.paint(sketch.span, when, cell);
  });
  for (const auto& [row, canvas] : canvases) sketch.lanes.push_back({label(row, busiest.size()), canvas.cells()});
}

}  // namespace

Sketch draw_sketch(const Graph& graph, const Window& window) {
  const model::Process& process = graph.process;
  Sketch sketch;
  choose_span(graph, window, sketch);
  const Interval span = sketch.span;
  const auto for_each_call = [&](auto visit) {
    for (CallId call{0}; call < graph.calls.end_id() && graph.calls.start[call] < span.end; ++call) {
      if (graph.calls.end[call] <= span.start) continue;
      const bool blocked = graph.stood_still(call) || graph.host.blocks[call] == Blocks::Polling;
      visit(graph.calls.thread[call], {graph.calls.start[call], graph.calls.end[call]},
            blocked ? Cell::Blocked : Cell::Calling);
    }
  };
  const auto for_each_op = [&](auto visit) {
    for (const OpId op : graph.ops.ids()) {
      const Wait& wait = graph.waits[op];
      if (graph.ops.end[op] <= span.start || wait.ready >= span.end) continue;
      visit(graph.ops.stream[op], {wait.ready, wait.released}, Cell::Held);
      visit(graph.ops.stream[op], {graph.ops.start[op], graph.ops.end[op]}, kCellOf[graph.ops.kind[op]]);
    }
  };
  const auto thread_name = [&](ThreadId thread, std::size_t active) {
    return active == 1 ? "host" : format("thread {}", process.threads[thread].id);
  };
  const auto stream_name = [&](StreamId row, std::size_t /*active*/) {
    const model::Stream& stream = process.streams[row];
    return process.devices.size() == 1 ? format("stream {}", stream.id)
                                       : format("GPU{} stream {}", process.devices[stream.device].id, stream.id);
  };
  add_lanes<ThreadId>(process.threads.size(), kMostThreads, for_each_call, thread_name, sketch);
  add_lanes<StreamId>(process.streams.size(), kMostStreams, for_each_op, stream_name, sketch);
  return sketch;
}

}  // namespace whywait::analysis
