#pragma once

#include "analyzer/analysis/result/result.hpp"
#include "analyzer/report/json/writer.hpp"

namespace whywait::report {

/// The "format" of the JSON result. Keys are only ever added.
inline constexpr int kJsonFormat = 1;

/// One element of "processes", and its fields inside an object that the caller has opened.
void write_process(JsonWriter& json, const analysis::Result& result);
void write_process_fields(JsonWriter& json, const analysis::Result& result);
void write_device(JsonWriter& json, const analysis::DeviceResult& device);
void write_unordered_writes(JsonWriter& json, const std::vector<analysis::UnorderedWrite>& writes);
void write_finding(JsonWriter& json, const analysis::Finding& finding);
/// The fields of a site, inside an object that the caller has opened.
void write_place_fields(JsonWriter& json, const analysis::Place& place);

}  // namespace whywait::report
