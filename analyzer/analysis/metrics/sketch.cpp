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

class Canvas {
 public:
  explicit Canvas(Interval span) : span_(span) {}

  void paint(Interval when, Cell cell) {
    const double scale = Sketch::kColumns / static_cast<double>(std::max<Time>(1, span_.length()));
    const double from = std::max(0.0, scale * static_cast<double>(when.start - span_.start));
    const double to = std::min<double>(Sketch::kColumns, scale * static_cast<double>(when.end - span_.start));
    for (auto column = static_cast<std::size_t>(std::min<double>(from, Sketch::kColumns));
         static_cast<double>(column) < to; ++column) {
      const double covered = std::min(to, column + 1.0) - std::max(from, 1.0 * column);
      columns_[column][cell] += covered;
      if (cell != Cell::Held) total_ += covered;
      ops_[column] += cell < Cell::Held;
    }
  }

  double total() const { return total_; }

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
  Interval span_;
  std::array<EnumArray<Cell, double, Sketch::kCells>, Sketch::kColumns> columns_{};
  std::array<Index, Sketch::kColumns> ops_{};
  double total_ = 0;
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

/// The busiest, in their own order.
template <typename RowId, typename Label>
void add_lanes(const std::map<RowId, Canvas>& canvases, std::size_t most, Label label, Sketch& sketch) {
  std::vector<std::pair<double, RowId>> busiest;
  busiest.reserve(canvases.size());
  for (const auto& [row, canvas] : canvases) busiest.emplace_back(-canvas.total(), row);
  std::sort(busiest.begin(), busiest.end());
  sketch.lanes_left_out += busiest.size() - std::min(most, busiest.size());
  busiest.resize(std::min(most, busiest.size()));
  std::sort(busiest.begin(), busiest.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  for (const auto& [total, row] : busiest) sketch.lanes.push_back({label(row), canvases.at(row).cells()});
}

}  // namespace

Sketch draw_sketch(const Graph& graph, const Window& window) {
  static constexpr EnumArray<model::OpKind, Cell, model::kOpKinds> kCellOf{
      {Cell::Kernel, Cell::Collective, Cell::Upload, Cell::Download, Cell::OtherCopy, Cell::OtherCopy,
       Cell::OtherCopy}};
  const model::Process& process = graph.process;
  Sketch sketch;
  choose_span(graph, window, sketch);
  const Interval span = sketch.span;
  std::map<ThreadId, Canvas> threads;
  std::map<StreamId, Canvas> streams;
  for (CallId call{0}; call < graph.calls.end_id() && graph.calls.start[call] < span.end; ++call) {
    if (graph.calls.end[call] <= span.start) continue;
    const bool blocked = graph.stood_still(call) || graph.host.blocks[call] == Blocks::Polling;
    threads.try_emplace(graph.calls.thread[call], span)
        .first->second.paint({graph.calls.start[call], graph.calls.end[call]}, blocked ? Cell::Blocked : Cell::Calling);
  }
  for (const OpId op : graph.ops.ids()) {
    const Wait& wait = graph.waits[op];
    if (graph.ops.end[op] <= span.start || wait.ready >= span.end) continue;
    Canvas& canvas = streams.try_emplace(graph.ops.stream[op], span).first->second;
    canvas.paint({wait.ready, wait.released}, Cell::Held);
    canvas.paint({graph.ops.start[op], graph.ops.end[op]}, kCellOf[graph.ops.kind[op]]);
  }
  add_lanes(
      threads, kMostThreads,
      [&](ThreadId thread) { return threads.size() == 1 ? "host" : format("thread {}", process.threads[thread].id); },
      sketch);
  const auto stream_name = [&](StreamId row) {
    const model::Stream& stream = process.streams[row];
    return process.devices.size() == 1 ? format("stream {}", stream.id)
                                       : format("GPU{} stream {}", process.devices[stream.device].id, stream.id);
  };
  add_lanes(streams, kMostStreams, stream_name, sketch);
  return sketch;
}

}  // namespace whywait::analysis
