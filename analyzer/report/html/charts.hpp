#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// The fields "overview" for `window` and "occupancy" for `steady`: for each device and engine, the share of each of
/// some hundreds of equal parts in which it was busy.
void write_occupancy_charts(JsonWriter& json, const model::Process& process, const analysis::Result& result,
                            model::Interval window, model::Interval steady);

/// One bar for each iteration or, where there are too many, for the slowest of each run of them.
void write_iteration_chart(JsonWriter& json, const analysis::Iterations& iterations);

void write_interval(JsonWriter& json, model::Interval interval);

}  // namespace whywait::report
