#include "analyzer/report/html/charts.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/analysis/intervals.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/phrases.hpp"
#include "analyzer/report/timeline/labels.hpp"

namespace whywait::report {
namespace {

constexpr int kOccupancyBins = 360;
constexpr std::size_t kMostIterationBars = 240;

std::vector<double> busy_shares(const analysis::IntervalSet& busy, model::Interval span) {
  const auto edge = [&](int bin) {
    return span.start + std::llround(static_cast<double>(span.length()) * bin / kOccupancyBins);
  };
  std::vector<double> shares(kOccupancyBins);
  for (int bin = 0; bin < kOccupancyBins; ++bin) {
    const model::Interval part{edge(bin), std::max(edge(bin) + 1, edge(bin + 1))};
    // Rounded up, so that a little is never drawn as nothing.
    shares[bin] = std::ceil(1000 * static_cast<double>(busy.within(part)) / static_cast<double>(part.length())) / 1000;
  }
  return shares;
}

}  // namespace

void write_interval(JsonWriter& json, model::Interval interval) {
  json.object([&] {
    json.field("start", interval.start);
    json.field("end", interval.end);
  });
}

void write_occupancy_charts(JsonWriter& json, const model::Process& process, const analysis::Result& result,
                            model::Interval window, model::Interval steady) {
  const model::Operations& ops = process.ops;
  std::map<std::pair<model::Index, model::OpKind>, analysis::IntervalSet> engines;
  for (const model::OpId op : ops.ids()) {
    if (is_kernel(ops.kind[op]) || is_transfer(ops.kind[op]))
      engines[{process.device_of(op), ops.kind[op]}].append({ops.start[op], ops.end[op]});
  }
  const auto write_chart = [&](std::string_view key, model::Interval span) {
    json.key(key).array(engines, [&](const auto& engine) {
      json.object([&] {
        const auto [device, kind] = engine.first;
        json.field("gpu", format("GPU {}", process.devices[device].id));
        json.field("look", look_key(static_cast<Look>(kind)));
        json.field("name", work_title(kind));
        json.field("busy", percent_text(busy_share(result, result.devices[device], kind)));
        json.key("shares").array(busy_shares(engine.second, span));
      });
    });
  };
  write_chart("overview", window);
  write_chart("occupancy", steady);
}

void write_iteration_chart(JsonWriter& json, const analysis::Iterations& all) {
  const std::vector<model::Interval>& iterations = all.spans;
  const std::size_t per_bar = (iterations.size() + kMostIterationBars - 1) / kMostIterationBars;
  std::vector<std::size_t> bars;
  for (std::size_t at = 0; at < iterations.size(); ++at) {
    if (at % per_bar == 0) bars.push_back(at);
    if (iterations[at].length() > iterations[bars.back()].length()) bars.back() = at;
  }
  json.object([&] {
    json.field("count", iterations.size());
    json.field("median", all.median_ns);
    json.field("worst", all.worst_ns);
    json.field("perBar", per_bar);
    json.key("bars").array(bars, [&](std::size_t at) {
      json.object([&] {
        json.field("number", at + 1);
        write_interval(json.key("when"), iterations[at]);
      });
    });
  });
}

}  // namespace whywait::report
