#include <algorithm>
#include <cstring>

#include "analyzer/import/draft/messages.hpp"
#include "analyzer/import/nsys/export.hpp"
#include "trace/nccl.hpp"

namespace whywait::import::nsys {
namespace {

/// What stands before the payload in NVTX_EVENTS.binaryData.
struct BlobHeader {
  std::uint64_t domain, schema, size, next;
};

struct PayloadEvent {
  Time time = 0;
  std::int64_t thread = 0;
  std::string function, blob;
};

}  // namespace

void read_nccl_messages(Export& from) {
  if (!from.database.has_table("NVTX_PAYLOAD_SCHEMA_ENTRIES")) return;
  // NCCL's schemas have the same ids in every process, and entries that no other library's have.
  trace::NcclPayloads schemas;
  from.database.scan("NVTX_PAYLOAD_SCHEMA_ENTRIES", "schemaId name? offset?",
                     [&](const Row& row) { schemas.describe(row[0], row.text(1), row[2]); });
  std::vector<PayloadEvent> events;
  from.database.scan("NVTX_EVENTS", "start globalTid? textId? binaryData?", [&](const Row& row) {
    if (row.text(3).size() > sizeof(BlobHeader) && from.text(row[2]).starts_with("nccl"))
      events.push_back({row[0], row[1], from.text(row[2]), std::string(row.text(3))});
  });
  std::ranges::stable_sort(events, {}, &PayloadEvent::time);
  std::map<ProcessDraft*, trace::NcclPayloads> readers;
  for (const auto& [time, thread, function, blob] : events) {
    ProcessDraft* draft = from.find(thread);
    if (draft == nullptr) continue;
    BlobHeader header{};
    std::memcpy(&header, blob.data(), sizeof header);
    const auto read = readers.try_emplace(draft, schemas)
                          .first->second.read(function, header.schema, std::string_view(blob).substr(sizeof header));
    if (const auto message = read ? recorded_message(*read) : std::nullopt)
      draft->add_message({.message = *message, .when = {time, time}, .thread = low_id(thread)});
  }
}

}  // namespace whywait::import::nsys
