#pragma once

#include "analyzer/analysis/metrics/occupancy.hpp"

namespace whywait::analysis {

/// Fills in the device's uploads and downloads.
void measure_transfers(const Graph& graph, const IntervalSet& window, DeviceResult& device);

/// What the PCIe link's lanes carry in one direction, in bytes per second, before packet overhead.
std::optional<double> nominal_link_rate(const model::Device& device);

}  // namespace whywait::analysis
