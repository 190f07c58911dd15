#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/native/recording.hpp"
#include "analyzer/model/text.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

void read_recorded_devices(Recording& from) {
  from.database.scan("devices",
                     "id name uuid compute_major compute_minor copy_engines concurrent_kernels sm_count "
                     "max_threads_per_sm max_blocks_per_sm registers_per_sm shared_bytes_per_sm pcie_generation "
                     "pcie_width greatest_priority probe",
                     [&](const Row& row) {
                       const auto count = [&](int column) { return positive_count(row.maybe(column)); };
                       model::Device& device = from.draft.device_facts[row[0]];
                       device.name = as_valid_utf8(row.text(1));
                       device.uuid = as_valid_utf8(row.text(2));
                       device.compute_major = count(3);
                       if (device.compute_major) device.compute_minor = count(4).value_or(0);
                       device.copy_engines = count(5);
                       if (row.maybe(6)) device.concurrent_kernels = row[6] != 0;
                       device.sm_count = count(7);
                       device.max_threads_per_sm = count(8);
                       device.max_blocks_per_sm = count(9);
                       device.registers_per_sm = count(10);
                       device.shared_bytes_per_sm = count(11);
                       device.pcie_generation = count(12);
                       device.pcie_width = count(13);
                       device.greatest_priority = stream_priority(row.maybe(14));
                       apply_probe(row.text(15), device, from.draft.process.tracer_cost);
                     });
}

model::StreamKind recorded_stream_kind(std::int64_t kind) {
  switch (static_cast<trace::StreamKind>(kind)) {
    case trace::StreamKind::Blocking: return model::StreamKind::Blocking;
    case trace::StreamKind::NonBlocking: return model::StreamKind::NonBlocking;
    case trace::StreamKind::LegacyDefault: return model::StreamKind::LegacyDefault;
    default: return model::StreamKind::Unknown;
  }
}

void read_recorded_streams(Recording& from) {
  Draft& draft = from.draft;
  IdTable<std::int64_t> context_devices;
  from.database.scan("contexts", "id device parent sm_count", [&](const Row& row) {
    context_devices[row[0]] = row.maybe(1).value_or(kUnstated);
    if (row.maybe(2)) draft.green_contexts[row[0]] = {row[2], positive_count(row.maybe(3))};
  });
  // CUPTI announces a green context's stream as its parent's, and then gives its operations to the green context.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> green_owners;
  if (!draft.green_contexts.empty()) {
    from.database.scan("streams", "context number kind", [&](const Row& row) {
      const auto green = draft.green_contexts.find(row[0]);
      if (green != draft.green_contexts.end() && row[2] == 0) green_owners[{green->second.parent, row[1]}] = row[0];
    });
  }
  from.database.scan("streams", "id context device number kind priority name", [&](const Row& row) {
    std::int64_t context = row.maybe(1).value_or(kUnstated);
    const model::StreamKind kind = recorded_stream_kind(row[4]);
    const auto owner = green_owners.find({context, row[3]});
    if (owner != green_owners.end() && kind != model::StreamKind::LegacyDefault) context = owner->second;
    const std::int64_t device = row.maybe(2).value_or(context_devices.get(context, kUnstated));
    from.streams[row[0]] = draft.stream(device, context, row[3]);
    StreamFacts& facts = draft.stream_facts[{context, row[3]}];
    if (!row.text(6).empty()) facts.name = draft.text(row.text(6));
    if (kind != model::StreamKind::Unknown) facts.kind = kind;
    if (row.maybe(5)) facts.priority = stream_priority(row.maybe(5));
  });
}

}  // namespace

void read_dictionaries(Recording& from) {
  Draft& draft = from.draft;
  from.database.scan("strings", "id text", [&](const Row& row) { from.strings[row[0]] = row.text(1); });
  from.database.scan("settings", "name value", [&](const Row& row) {
    draft.process.settings[as_valid_utf8(row.text(0))] = as_valid_utf8(row.text(1));
  });
  from.database.scan("threads", "id tid name", [&](const Row& row) {
    from.threads[row[0]] = draft.thread(row[1]);
    draft.thread_names[row[1]] = draft.text(row.text(2));
  });
  read_recorded_devices(from);
  read_recorded_streams(from);
}

}  // namespace whywait::import::native
