#pragma once

#include <filesystem>

#include "analyzer/model/process.hpp"
#include "probe/loops.hpp"

namespace whywait::probe {

model::TracerCost cost_between(const LoopTimes& untraced, const LoopTimes& traced);

/// Runs `program loops ORDINAL` without and with the recorder. The two take turns on one CPU, because a host's speed
/// varies from moment to moment and from core to core by more than the cost.
/// Throws if either fails or the recorder does not start.
model::TracerCost measure_tracer_cost(const std::filesystem::path& program, int ordinal,
                                      const std::filesystem::path& recorder);

}  // namespace whywait::probe
