#include <algorithm>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/nsys/export.hpp"

namespace whywait::import::nsys {
namespace {

model::Device device_of_row(const Row& row) {
  const auto count = [&](int column) { return positive_count(row.maybe(column)); };
  model::Device device{.name = as_valid_utf8(row.text(2))};
  if (!row.text(3).empty()) device.uuid = "GPU-" + as_valid_utf8(row.text(3));
  device.copy_engines = count(4);
  device.sm_count = count(5);
  if (count(6) && count(7)) device.max_threads_per_sm = positive_count(row[6] * row[7]);
  device.max_blocks_per_sm = count(8);
  device.registers_per_sm = count(9);
  device.shared_bytes_per_sm = count(10);
  device.compute_major = count(11);
  if (device.compute_major) device.compute_minor = count(12).value_or(0);
  return device;
}

/// A GPU's id is not its CUDA ordinal, which depends on the process's CUDA_VISIBLE_DEVICES.
void read_devices(Export& from) {
  std::map<std::int64_t, model::Device> by_id, by_default_ordinal;
  from.database.scan("TARGET_INFO_GPU",
                     "id? cuDevice? name? uuid? asyncEngines? smCount? maxWarpsPerSm? threadsPerWarp? maxBlocksPerSm? "
                     "maxRegistersPerSm? maxShmemPerSm? computeMajor? computeMinor?",
                     [&](const Row& row) {
                       by_id[row[0]] = device_of_row(row);
                       if (row.maybe(1)) by_default_ordinal[row[1]] = device_of_row(row);
                     });
  from.database.scan("TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId?", [&](const Row& row) {
    ProcessDraft* draft = from.find_pid(row[0]);
    if (draft && row.maybe(2) && by_id.contains(row[2])) draft->device_facts[row[1]] = by_id[row[2]];
  });
  for (auto& [key, draft] : from.processes) {
    if (draft.device_facts.empty()) draft.device_facts = by_default_ordinal;
  }
}

void read_streams(Export& from) {
  const auto scan = [&](const char* table, const char* columns, const auto& apply) {
    from.database.scan(table, columns, [&](const Row& row) {
      if (ProcessDraft* draft = from.find_pid(row[0])) apply(*draft, draft->stream_facts[{row[1], row[2]}], row);
    });
  };
  scan("TARGET_INFO_CUDA_STREAM", "processId? contextId? streamId? flag? priority?",
       [](Draft&, StreamFacts& facts, const Row& row) {
         switch (row[3]) {
           case 1: facts.kind = model::StreamKind::Blocking; break;
           case 2: facts.kind = model::StreamKind::NonBlocking; break;
           case 3: facts.kind = model::StreamKind::LegacyDefault; break;
           default: break;
         }
         // Stored as the unsigned image of a negative number.
         if (row.maybe(4)) facts.priority = stream_priority(static_cast<std::int32_t>(row[4]));
       });
  const auto mark_default = [](Draft&, StreamFacts& facts, const Row&) {
    facts.kind = model::StreamKind::LegacyDefault;
    facts.priority = 0;
  };
  scan("TARGET_INFO_CUDA_NULL_STREAM", "processId? contextId? streamId?", mark_default);
  scan("TARGET_INFO_CUDA_CONTEXT_INFO", "processId? contextId? nullStreamId?", mark_default);
}

void read_green_contexts(Export& from) {
  from.database.scan("TARGET_INFO_CUDA_CONTEXT_INFO",
                     "processId? contextId? isGreenContext? parentContextId? numMultiprocessors?", [&](const Row& row) {
                       ProcessDraft* draft = from.find_pid(row[0]);
                       if (draft && row[2] != 0 && row[3] != 0)
                         draft->green_contexts[row[1]] = {row[3], positive_count(row.maybe(4))};
                     });
}

void read_names(Export& from) {
  from.database.scan("ThreadNames", "globalTid? nameId?", [&](const Row& row) {
    if (auto* draft = from.find(row[0]))
      draft->thread_names.try_emplace(low_id(row[0]), draft->text(from.text(row[1])));
  });
  from.database.scan("PROCESSES", "globalPid? name?", [&](const Row& row) {
    if (auto* draft = from.find(row[0])) draft->process.identity.command = as_valid_utf8(row.text(1));
  });
  from.database.scan("TARGET_INFO_SYSTEM_ENV", "name? value?", [&](const Row& row) {
    if (row.text(0) != "Hostname") return;
    for (auto& [key, draft] : from.processes) draft.process.identity.host = as_valid_utf8(row.text(1));
  });
}

}  // namespace

void read_target(Export& from) {
  read_devices(from);
  read_streams(from);
  read_green_contexts(from);
  read_names(from);
}

}  // namespace whywait::import::nsys
