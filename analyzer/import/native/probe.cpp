#include <rapidjson/document.h>

#include "analyzer/import/native/recording.hpp"

namespace whywait::import::native {
namespace {

/// Reads the members of one object, and remembers whether any was missing or out of range.
class ProbeObject {
 public:
  ProbeObject(const rapidjson::Value& parent, const char* name) {
    const auto found = parent.FindMember(name);
    if (found != parent.MemberEnd() && found->value.IsObject()) object_ = &found->value;
    sound_ = object_ != nullptr;
  }

  bool sound() const { return sound_; }
  double rate(const char* name) { return number(name, 1e3, 1e15); }
  Time time(const char* name) { return static_cast<Time>(number(name, 0, 1e9)); }
  int count(const char* name) { return static_cast<int>(number(name, 0, 1e6)); }

  bool flag(const char* name) {
    const rapidjson::Value* value = member(name);
    sound_ = sound_ && value && value->IsBool();
    return sound_ && value->GetBool();
  }

 private:
  const rapidjson::Value* member(const char* name) const {
    if (!object_) return nullptr;
    const auto found = object_->FindMember(name);
    return found == object_->MemberEnd() ? nullptr : &found->value;
  }

  double number(const char* name, double least, double most) {
    const rapidjson::Value* value = member(name);
    sound_ = sound_ && value && value->IsNumber() && value->GetDouble() >= least && value->GetDouble() <= most;
    return sound_ ? value->GetDouble() : 0;
  }

  const rapidjson::Value* object_ = nullptr;
  bool sound_;
};

}  // namespace

void apply_probe(std::string_view json, model::Device& device, std::optional<model::TracerCost>& cost) {
  rapidjson::Document document;
  if (json.empty()) return;
  document.Parse<rapidjson::kParseIterativeFlag>(json.data(), json.size());
  if (document.HasParseError() || !document.IsObject()) return;

  ProbeObject measured(document, "abilities");
  const model::Abilities abilities{.pinned_h2d = measured.rate("pinned_h2d"),
                                   .pinned_d2h = measured.rate("pinned_d2h"),
                                   .pageable_h2d = measured.rate("pageable_h2d"),
                                   .pageable_d2h = measured.rate("pageable_d2h"),
                                   .two_way_h2d = measured.rate("two_way_h2d"),
                                   .two_way_d2h = measured.rate("two_way_d2h"),
                                   .copy_latency_ns = measured.time("copy_latency_ns"),
                                   .directions_overlap = measured.flag("directions_overlap"),
                                   .copies_in_issue_order = measured.flag("copies_in_issue_order"),
                                   .priority_helps = measured.flag("priority_helps"),
                                   .independent_streams = measured.count("independent_streams"),
                                   .max_connections = ProbeObject(document, "abilities").count("max_connections")};
  if (measured.sound()) device.measured = abilities;

  ProbeObject added(document, "tracer_cost");
  model::TracerCost tracer{.launch_ns = added.time("launch_ns"),
                           .copy_ns = added.time("copy_ns"),
                           .event_ns = added.time("event_ns"),
                           .sync_ns = added.time("sync_ns"),
                           .graph_launch_node_ns = added.time("graph_launch_node_ns"),
                           .device_kernel_ns = added.time("device_kernel_ns"),
                           .device_copy_ns = added.time("device_copy_ns"),
                           .device_graph_node_ns = added.time("device_graph_node_ns")};
  ProbeObject downloads(document, "tracer_cost");
  const std::array download{downloads.time("download_ns"), downloads.time("device_download_ns")};
  if (downloads.sound()) {
    tracer.download_ns = download[0];
    tracer.device_download_ns = download[1];
  }
  tracer.timestamps_on_host = ProbeObject(document, "tracer_cost").flag("timestamps_on_host");
  if (added.sound() && !cost) cost = tracer;
}

}  // namespace whywait::import::native
