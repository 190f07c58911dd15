#include <cmath>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/report/json/json.hpp"
#include "analyzer/report/phrases.hpp"

namespace whywait::report {
namespace {

using analysis::Cause;
using analysis::DeviceResult;
using analysis::Figures;

template <typename Values, std::size_t Size>
void write_named(JsonWriter& json, std::string_view name, const std::array<const char*, Size>& keys,
                 const Values& values) {
  json.key(name).object([&] {
    for (std::size_t at = 0; at < Size; ++at) json.field(keys[at], values[at]);
  });
}

void write_transfers(JsonWriter& json, const analysis::Transfers& transfers) {
  json.object([&] {
    json.field("count", transfers.count);
    json.field("bytes", transfers.bytes);
    write_named(json, "bytes_by_memory", std::array{"unknown", "pageable", "pinned", "managed", "device"},
                transfers.bytes_by_memory.values);
    write_named(json, "count_by_size", std::array{"to_4KiB", "to_64KiB", "to_1MiB", "to_16MiB", "larger"},
                transfers.count_by_size);
    json.field("engine_bytes_per_s", transfers.engine_rate);
    json.field("caller_bytes_per_s", transfers.caller_rate);
    json.field("link_bytes_per_s", transfers.link_rate);
    json.field("link_measured", transfers.link_measured);
  });
}

void write_overlaps(JsonWriter& json, const Figures& figures) {
  json.key("overlap_ns").object([&] {
    for (const auto pairing : analysis::kPairings) json.field(pairing_key(pairing), figures.overlap[pairing].ns);
  });
  write_named(json, "occupancy", std::array{"h2d", "d2h", "any"},
              std::array{figures.occupancy_h2d, figures.occupancy_d2h, figures.occupancy_any});
  json.key("overlap").object([&] {
    for (const auto pairing : analysis::kPairings) {
      json.key(pairing_key(pairing)).object([&] {
        json.field("achieved", figures.overlap[pairing].achieved);
        json.field("possible", figures.overlap[pairing].possible);
        json.field("limited_by", figures.overlap[pairing].limited_by);
      });
    }
  });
}

void write_by_cause(JsonWriter& json, const analysis::CauseTimes& times, bool only_holds) {
  json.object([&] {
    for (const Cause cause : analysis::kAllCauses) {
      if (!only_holds || is_hold(cause)) json.field(cause_key(cause), times[cause]);
    }
  });
}

void write_worst_stalls(JsonWriter& json, const DeviceResult& device) {
  json.key("worst_stalls").array(device.worst_stalls, [&](const analysis::StallGroup& group) {
    json.object([&] {
      json.field("cause", cause_key(group.cause));
      json.field("held", group.held);
      json.field("total_ns", group.total_ns);
      json.field("count", group.count);
      json.field("worst_ns", group.worst.when.length());
      json.field_or_null("waiter", group.waiter);
      json.field("waited_for", group.waited_for);
      json.field_or_null("explain", group.worst.waiter == model::kNone ? "" : analysis::op_id(group.worst.waiter));
    });
  });
}

void write_streams_and_kernels(JsonWriter& json, const Figures& figures) {
  json.key("streams").array(figures.streams, [&](const analysis::StreamSummary& stream) {
    json.object([&] {
      json.field("id", stream.id);
      json.field("label", stream.label);
      json.field("priority", stream.priority);
      json.field("operations", stream.operations);
      json.field("busy_ns", stream.busy_ns);
      json.field("held_ns", stream.held_ns);
    });
  });
  json.key("top_kernels").array(figures.top_kernels, [&](const analysis::KernelSummary& kernel) {
    json.object([&] {
      json.field("name", kernel.name);
      json.field("count", kernel.count);
      json.field("total_ns", kernel.total_ns);
    });
  });
}

void write_figures(JsonWriter& json, const Figures& figures) {
  write_named(json, "operations", std::array{"kernel", "copy", "memset"},
              std::array{figures.kernels, figures.copies, figures.memsets});
  json.field("threads", std::round(figures.threads));
  json.field("span_ns", figures.span_ns);
  json.field("busy_ns", figures.busy_ns);
  write_named(json, "union_ns", std::array{"compute", "collective", "h2d", "d2h", "d2d", "peer", "memset"},
              figures.union_ns.values);
  write_overlaps(json, figures);
  json.key("transfers").object([&] {
    write_transfers(json.key("h2d"), figures.h2d);
    write_transfers(json.key("d2h"), figures.d2h);
  });
  write_by_cause(json.key("stalls_ns"), figures.stalls_ns, false);
  write_by_cause(json.key("held_ns"), figures.held_ns, true);
  write_streams_and_kernels(json, figures);
}

}  // namespace

void write_device(JsonWriter& json, const DeviceResult& device) {
  json.object([&] {
    const model::Device& properties = device.properties;
    json.field("id", properties.id);
    json.field_or_null("name", properties.name);
    json.field_or_null("uuid", properties.uuid);
    json.field("copy_engines", properties.copy_engines);
    json.field("sm_count", properties.sm_count);
    json.field("pcie_generation", properties.pcie_generation);
    json.field("pcie_width", properties.pcie_width);
    write_figures(json, device.window);
    write_by_cause(json.key("steady_stalls_ns"), device.main_stalls_ns, false);
    write_worst_stalls(json, device);
    json.key("steady").object([&] { write_figures(json, device.steady); });
  });
}

}  // namespace whywait::report
