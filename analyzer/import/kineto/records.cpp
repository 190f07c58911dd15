#include "analyzer/import/kineto/records.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/import/draft/names.hpp"

namespace whywait::import::kineto {
namespace {

using model::MemoryKind;
using model::OpKind;

MemoryKind kineto_memory_kind(std::string_view text) {
  if (text.starts_with("Pageable")) return MemoryKind::Pageable;
  if (text.starts_with("Pinned")) return MemoryKind::Pinned;
  if (text.starts_with("Managed")) return MemoryKind::Managed;
  return text.starts_with("Device") || text.starts_with("Array") ? MemoryKind::Device : MemoryKind::Unknown;
}

std::string_view text_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

/// H is the host, D a device, A an array on it and P a peer.
std::optional<OpKind> kineto_copy_kind(std::string_view direction) {
  if (direction == "HtoD" || direction == "HtoA") return OpKind::H2D;
  if (direction == "DtoH" || direction == "AtoH") return OpKind::D2H;
  if (direction == "DtoD" || direction == "DtoA" || direction == "AtoD" || direction == "AtoA") return OpKind::D2D;
  if (direction == "PtoP") return OpKind::Peer;
  return std::nullopt;
}

std::int64_t stated_stream(std::optional<std::int64_t> id) { return id && optional_id(*id) != 0 ? *id : kUnstated; }

}  // namespace

void add_device(Draft& draft, const Record& properties) {
  if (!properties[Field::Id]) return;
  model::Device& device = draft.device_facts[*properties[Field::Id]];
  device.name = as_valid_utf8(properties.name);
  device.sm_count = positive_count(properties[Field::Sms]);
  device.max_threads_per_sm = positive_count(properties[Field::ThreadsPerSm]);
  device.registers_per_sm = positive_count(properties[Field::RegistersPerSm]);
  device.shared_bytes_per_sm = positive_count(properties[Field::SharedBytesPerSm]);
  device.compute_major = positive_count(properties[Field::ComputeMajor]);
  if (device.compute_major) device.compute_minor = positive_count(properties[Field::ComputeMinor]).value_or(0);
}

void Operations::add(const Record& event, model::Operation operation) {
  // A GPU event is drawn on the row of its device and stream.
  const auto device = event[Field::Device] ? event[Field::Device] : event[Field::Pid];
  const auto stream = event[Field::Stream] ? event[Field::Stream] : event[Field::Tid];
  if (!device || !stream) return draft_.flaws.count(Flaw::Incomplete);
  const std::int64_t context = event[Field::Context].value_or(kUnstated);
  operation.bytes = event[Field::Bytes].value_or(0);
  operation.stream = draft_.stream(*device, context, *stream);
  constexpr std::int64_t kInvalidChannelType = 0, kUnstatedChannelType = -1;
  const std::int64_t type = event[Field::ChannelType].value_or(kUnstatedChannelType);
  if (event[Field::Channel] && type != kInvalidChannelType)
    operation.channel = channels_.intern({*device, context, type, *event[Field::Channel]});
  if (const auto priority = stream_priority(event[Field::Priority]))
    ++kernels_by_priority_[operation.stream][*priority];
  draft_.add_operation(operation, event[Field::Correlation].value_or(0));
}

void Operations::set_priorities() {
  for (const auto& [stream, counts] : kernels_by_priority_) {
    const auto [device, context, id] = draft_.stream_keys[stream];
    const auto most = std::ranges::max_element(counts, {}, [](const auto& row) { return row.second; });
    draft_.stream_facts[{context, id}].priority = most->first;
  }
}

void Operations::add_copy(const Record& event, model::Operation operation) {
  // "Memcpy HtoD (Pageable -> Device)"
  const std::string_view direction = text_after(event.name, " ").substr(0, 4);
  const auto kind = kineto_copy_kind(direction);
  if (!kind) return draft_.flaws.count(direction == "HtoH" ? Flaw::HostCopy : Flaw::UnknownCopy);
  operation.kind = *kind;
  operation.memory = copy_memory(*kind, kineto_memory_kind(text_after(event.name, "(")),
                                 kineto_memory_kind(text_after(event.name, "-> ")));
  add(event, operation);
}

void add_sync(Draft& draft, const Record& event, std::vector<NamedRecord>& records) {
  const SyncNote note{
      .time = event[Field::Start],
      .correlation = optional_id(event[Field::Correlation].value_or(0)),
      .stream = draft.stream(kUnstated, event[Field::Context].value_or(kUnstated), stated_stream(event[Field::Stream])),
      .event = optional_id(event[Field::Event].value_or(0)),
      .record = optional_id(event[Field::Record].value_or(0))};
  draft.add_note(note);
  if (note.record == 0 || note.record >= note.correlation) return;
  const std::int64_t stream = stated_stream(event[Field::RecordStream]);
  if (stream != kUnstated) records.push_back({note.record, draft.stream(kUnstated, kUnstated, stream), *note.time});
}

void add_event_records(Draft& draft, std::vector<NamedRecord> records) {
  if (records.empty()) return;
  std::vector<std::pair<Correlation, CallId>> issued;
  for (const CallId call : draft.call_correlations.ids()) {
    if (draft.call_correlations[call] != 0) issued.emplace_back(draft.call_correlations[call], call);
  }
  std::sort(issued.begin(), issued.end());
  std::stable_sort(records.begin(), records.end(), [](auto& a, auto& b) { return a.correlation < b.correlation; });
  Correlation done = 0;
  for (const NamedRecord& record : records) {
    if (std::exchange(done, record.correlation) == record.correlation) continue;
    draft.add_note({.time = record.wait, .correlation = record.correlation, .stream = record.stream});
    // Ids rise as calls are made, so a missing call came just before the one with the next id. One that has no
    // neighbour on both sides was made before the trace began.
    const auto next = std::lower_bound(issued.begin(), issued.end(), std::pair(record.correlation, CallId(0)));
    if (next == issued.begin() || next == issued.end() || next->first == record.correlation) continue;
    const model::Calls& calls = draft.process.calls;
    const Time time = calls.start[next->second];
    draft.add_call({time, time, calls.thread[next->second]}, draft.api("cudaEventRecord"), record.correlation);
  }
}

std::string_view call_name(const Record& event) {
  if (event.name != "INVALID") return event.name;
  // Older versions of Kineto have no name for these callback ids of cupti_runtime_cbid.h.
  switch (event[Field::CallbackId].value_or(0)) {
    case 409:
    case 410: return "cudaStreamGetCaptureInfo";
    case 430:
    case 431: return "cudaLaunchKernelExC";
    default: return "unnamed CUDA call";
  }
}

}  // namespace whywait::import::kineto
