#include <rapidjson/document.h>
#include <rapidjson/istreamwrapper.h>
#include <rapidjson/prettywriter.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <system_error>

#include "analyzer/model/temporary.hpp"
#include "probe/result.hpp"
#include "trace/cache.hpp"

namespace whywait::probe {
namespace {

using rapidjson::Document;
using rapidjson::Value;

constexpr int kFormat = 1;

Value abilities_value(const Abilities& abilities, Document::AllocatorType& memory) {
  const auto whole = [](double rate) -> std::int64_t { return std::llround(rate); };
  Value object(rapidjson::kObjectType);
  object.AddMember("pinned_h2d", whole(abilities.pinned_h2d), memory);
  object.AddMember("pinned_d2h", whole(abilities.pinned_d2h), memory);
  object.AddMember("pageable_h2d", whole(abilities.pageable_h2d), memory);
  object.AddMember("pageable_d2h", whole(abilities.pageable_d2h), memory);
  object.AddMember("two_way_h2d", whole(abilities.two_way_h2d), memory);
  object.AddMember("two_way_d2h", whole(abilities.two_way_d2h), memory);
  object.AddMember("copy_latency_ns", abilities.copy_latency_ns, memory);
  object.AddMember("worth_overlapping_bytes", std::uint64_t{abilities.worth_overlapping_bytes}, memory);
  object.AddMember("max_connections", abilities.max_connections, memory);
  object.AddMember("directions_overlap", abilities.directions_overlap, memory);
  object.AddMember("copies_in_issue_order", abilities.copies_in_issue_order, memory);
  object.AddMember("independent_streams", abilities.independent_streams, memory);
  object.AddMember("priority_helps", abilities.priority_helps, memory);
  return object;
}

Value cost_value(const model::TracerCost& cost, Document::AllocatorType& memory) {
  Value object(rapidjson::kObjectType);
  object.AddMember("launch_ns", cost.launch_ns, memory);
  object.AddMember("copy_ns", cost.copy_ns, memory);
  object.AddMember("event_ns", cost.event_ns, memory);
  object.AddMember("sync_ns", cost.sync_ns, memory);
  object.AddMember("graph_launch_node_ns", cost.graph_launch_node_ns, memory);
  object.AddMember("device_kernel_ns", cost.device_kernel_ns, memory);
  object.AddMember("device_copy_ns", cost.device_copy_ns, memory);
  object.AddMember("device_graph_node_ns", cost.device_graph_node_ns, memory);
  object.AddMember("timestamps_on_host", cost.timestamps_on_host, memory);
  if (cost.download_ns) object.AddMember("download_ns", *cost.download_ns, memory);
  if (cost.device_download_ns) object.AddMember("device_download_ns", *cost.device_download_ns, memory);
  return object;
}

Document document_of(const Result& result) {
  Document document(rapidjson::kObjectType);
  auto& memory = document.GetAllocator();
  document.AddMember("format", kFormat, memory);
  document.AddMember("uuid", Value(result.uuid.c_str(), memory), memory);
  document.AddMember("name", Value(result.name.c_str(), memory), memory);
  document.AddMember("abilities", result.abilities ? abilities_value(*result.abilities, memory) : Value(), memory);
  document.AddMember("tracer_cost", result.tracer_cost ? cost_value(*result.tracer_cost, memory) : Value(), memory);
  return document;
}

std::string text_of(const Document& document) {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter writer(buffer);
  writer.SetIndent(' ', 2);
  document.Accept(writer);
  return std::string(buffer.GetString()) + '\n';
}

/// Null where the file is missing, damaged or without that part: it is only a cache.
Value saved_part(const std::string& uuid, const char* part, Document::AllocatorType& memory) {
  std::ifstream file(saved_path(uuid));
  rapidjson::IStreamWrapper stream(file);
  Document saved;
  saved.ParseStream(stream);
  if (!saved.IsObject() || !saved.HasMember(part) || !saved[part].IsObject()) return {};
  return {saved[part], memory};
}

}  // namespace

std::string to_json(const Result& result) { return text_of(document_of(result)); }

std::filesystem::path saved_path(const std::string& uuid) {
  return trace::cache_directory() / ("probe-" + uuid + ".json");
}

bool has_saved_tracer_cost(const std::string& uuid) {
  Document::AllocatorType memory;
  return saved_part(uuid, "tracer_cost", memory).IsObject();
}

void save(const Result& result) {
  Document document = document_of(result);
  for (const char* part : {"abilities", "tracer_cost"}) {
    if (document[part].IsNull()) document[part] = saved_part(result.uuid, part, document.GetAllocator());
  }
  const std::filesystem::path path = saved_path(result.uuid);
  std::filesystem::create_directories(path.parent_path());
  const model::Temporary partial(path.string() + "." + std::to_string(getpid()));
  if (!(std::ofstream(partial.path()) << text_of(document) << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  std::filesystem::rename(partial.path(), path);
}

}  // namespace whywait::probe
