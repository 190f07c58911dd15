#include <algorithm>

#include "analyzer/report/html/charts.hpp"
#include "analyzer/report/html/framing.hpp"
#include "analyzer/report/html/html.hpp"
#include "analyzer/report/html/packing.hpp"
#include "analyzer/report/html/page_document.hpp"
#include "analyzer/report/timeline/timeline.hpp"

namespace whywait::report {
namespace {

// More operations, calls and ranges than this take a browser too long to unpack, however well they compress.
constexpr std::uint64_t kMostPageItems = 3'200'000;
// No rank of a large job goes without a timeline.
constexpr std::uint64_t kFewestPageItems = 200;
constexpr std::size_t kFewestBytesPerItem = 4;
constexpr std::size_t kSummaryBytes = 10'000;

/// Describes the lanes in the header, and appends their slices.
void write_lanes(JsonWriter& json, const std::vector<Lane>& lanes, std::string& slices) {
  static constexpr std::array kKinds{"ranges", "calls", "host", "stalls", "stream", "engine"};
  json.array(lanes, [&](const Lane& lane) {
    json.object([&] {
      json.field("kind", kKinds[static_cast<std::size_t>(lane.kind)]);
      json.field("group", lane.group);
      write_shown(json, "name", lane.name);
      json.field("note", lane.note);
      json.key("rows").array(lane.rows, [&](const Lane::Row& row) { json.value(row.size()); });
    });
  });
  pack_slices(lanes, slices);
}

void write_labels(JsonWriter& json, const LabelTable& labels) {
  std::vector<std::string_view> texts;
  for (model::StringId id = 0; id < labels.texts.size(); ++id) texts.emplace_back(labels.texts[id]);
  json.key("texts").array(texts);
  json.key("labels").array(labels.rows, [&](const Label& label) {
    json.object([&] {
      json.field("look", look_key(label.look));
      json.field_or_null("cause", label.cause ? cause_key(*label.cause) : "");
      json.key("texts").array(std::array{label.name, label.source, label.full_name, label.facts});
    });
  });
}

void write_instance(JsonWriter& json, const model::Process& process, const analysis::Result& result,
                    const analysis::Finding& finding, Timeline& timeline, std::string& slices) {
  const Framing framing = frame_finding(process, result, finding);
  Labels labels(process, timeline.labels);
  const analysis::Preview none;
  const analysis::Preview& preview = finding.preview ? *finding.preview : none;
  const auto lanes = predicted_lanes(process, preview, framing.shift, timeline.shown, labels);
  std::uint64_t crowded_out = 0;
  for (const Lane& lane : lanes) crowded_out += lane.crowded_out;
  const bool whole =
      timeline.shown.within(preview.recorded) == analysis::IntervalSet({timeline.span}).within(preview.recorded);
  json.object([&] {
    json.key("saved");
    whole ? write_interval(json, {preview.predicted.end + framing.shift, preview.recorded.end}) : json.null();
    write_interval(json.key("wait"), finding.worst.when);
    write_interval(json.key("view"), framing.view);
    json.key("chain").array(framing.chain);
    json.field("anchor", framing.anchor);
    json.field("crowdedOut", crowded_out);
    write_lanes(json.key("lanes"), lanes, slices);
  });
}

std::string packed(const model::Process& process, const analysis::Result& result, Timeline timeline) {
  const model::Interval window =
      result.window.empty() ? timeline.span : model::Interval{result.window.front().start, result.window.back().end};
  const model::Interval steady =
      result.steady.empty() ? window : model::Interval{result.steady.front().start, result.steady.back().end};
  JsonWriter json(false);
  std::string slices;
  json.object([&] {
    json.field("operations", process.ops.size());
    write_interval(json.key("span"), timeline.span);
    write_interval(json.key("window"), window);
    write_interval(json.key("typical"), result.sketch.span);
    json.key("shown").array(timeline.shown.parts(), [&](model::Interval part) { write_interval(json, part); });
    write_shown(json, "leftOut", timeline.left_out);
    write_interval(json.key("steady"), steady);
    write_occupancy_charts(json, process, result, window, steady);
    json.key("iterations");
    result.iterations ? write_iteration_chart(json, *result.iterations) : json.null();
    write_lanes(json.key("lanes"), timeline.lanes, slices);
    json.key("instances").array(result.findings, [&](const analysis::Finding& finding) {
      write_instance(json, process, result, finding, timeline, slices);
    });
    write_labels(json, timeline.labels);
  });
  timeline.lanes.clear();
  return pack_drawing(json.take(), slices);
}

}  // namespace

std::string page_drawing(const model::Process& process, const analysis::Result& result, const analysis::Detail& detail,
                         std::size_t most_bytes) {
  if (process.ops.size() == 0) return "";
  most_bytes -= std::min(most_bytes - 1, kSummaryBytes);
  std::uint64_t items =
      std::min<std::uint64_t>({std::uint64_t{process.ops.size()} + process.calls.size() + process.ranges.size(),
                               kMostPageItems, most_bytes / kFewestBytesPerItem});
  while (true) {
    std::string drawing =
        packed(process, result, make_timeline(process, result, detail, std::max(items, kFewestPageItems)));
    if (drawing.size() <= most_bytes || items <= kFewestPageItems) return drawing;
    const double over = static_cast<double>(drawing.size()) / static_cast<double>(most_bytes);
    items = static_cast<std::uint64_t>(0.9 * static_cast<double>(items) / over);
  }
}

}  // namespace whywait::report
