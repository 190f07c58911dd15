#pragma once

#include "analyzer/analysis/metrics/occupancy.hpp"

namespace whywait::analysis {

/// Fills in the device's uploads and downloads.
void measure_transfers(const Graph& graph, const IntervalSet& window, DeviceResult& device);

/// A copy's own time and the staging around it, without its wait for earlier work.
Time as_the_caller_saw(const Graph& graph, OpId op);

/// What the PCIe link's lanes carry in one direction, in bytes per second, before packet overhead.
std::optional<double> nominal_link_rate(const model::Device& device);

}  // namespace whywait::analysis
