#include "analyzer/analysis/metrics/transfers.hpp"

#include <cmath>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

Transfers measure_direction(const Graph& graph, const IntervalSet& window, Index device, model::OpKind kind) {
  const auto& ops = graph.ops;
  Transfers transfers;
  double on_engine = 0, for_caller = 0;
  for (const OpId op : ops.ids()) {
    if (ops.kind[op] != kind || graph.process.device_of(op) != device || !in_window(graph, window, op)) continue;
    ++transfers.count;
    transfers.bytes += ops.bytes[op];
    transfers.bytes_by_memory[ops.memory[op]] += ops.bytes[op];
    ++transfers.count_by_size[std::lower_bound(kSizeClasses.begin(), kSizeClasses.end(), ops.bytes[op]) -
                              kSizeClasses.begin()];
    on_engine += static_cast<double>(ops.duration(op));
    for_caller += static_cast<double>(as_the_caller_saw(graph, op));
  }
  if (transfers.bytes != 0) {
    transfers.engine_rate = ratio(1e9 * static_cast<double>(transfers.bytes), on_engine);
    transfers.caller_rate = ratio(1e9 * static_cast<double>(transfers.bytes), for_caller);
  }
  transfers.link_rate = nominal_link_rate(graph.process.devices[device]);
  if (const auto& measured = graph.process.devices[device].measured) {
    transfers.link_rate = kind == model::OpKind::H2D ? measured->pinned_h2d : measured->pinned_d2h;
    transfers.link_measured = true;
  }
  return transfers;
}

}  // namespace

Time as_the_caller_saw(const Graph& graph, OpId op) {
  const CallId call = graph.ops.call[op];
  if (graph.ops.memory[op] != model::MemoryKind::Pageable || call == kNone) return graph.ops.duration(op);
  if (graph.host.blocks[call] == Blocks::Never) return std::max(graph.ops.duration(op), graph.calls.duration(call));
  const Wait& wait = graph.waits[op];
  const Time queued = wait.released - wait.issued;
  const Time whole = std::max(graph.calls.end[call], graph.ops.end[op]) - graph.calls.start[call];
  return std::max(graph.ops.duration(op), whole - queued);
}

void measure_transfers(const Graph& graph, const IntervalSet& window, Index device, Figures& figures) {
  figures.h2d = measure_direction(graph, window, device, model::OpKind::H2D);
  figures.d2h = measure_direction(graph, window, device, model::OpKind::D2H);
}

}  // namespace whywait::analysis
