#include "injector/nvtx/payloads.hpp"

#include <span>

#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/session/window.hpp"
#include "trace/nccl.hpp"

namespace whywait::injector {
namespace {

/// nvtxExtModuleInfo_t
struct ExtensionModule {
  struct Segment {
    std::size_t id, slot_count;
    std::intptr_t* slots;
  };
  std::uint16_t version, size, id, compatibility;
  std::size_t segment_count;
  Segment* segments;
};

/// nvtxPayloadSchemaAttr_t
struct PayloadSchema {
  struct Entry {
    std::uint64_t flags, type;
    const char *name, *description;
    std::uint64_t detail, offset;
    const void *semantics, *reserved;
  };
  std::uint64_t fields;
  const char* name;
  std::uint64_t type, flags;
  const Entry* entries;
  std::size_t entry_count, payload_size, alignment;
  std::uint64_t id;
};

constexpr std::uint16_t kPayloadModule = 2;
constexpr std::size_t kRegisterSlot = 0, kPushSlot = 3, kPopSlot = 4;

bool is_nccl(Domain domain) { return domain != nullptr && *domain == trace::NcclPayloads::kDomain; }

/// The result is what NVTX gives with no tool attached.
std::uint64_t register_schema(Domain domain, const PayloadSchema* schema) {
  if (is_forked_copy() || !is_nccl(domain) || schema == nullptr || schema->entries == nullptr) return 0;
  shielded([&] {
    const std::lock_guard lock(shared_mutex());
    for (const PayloadSchema::Entry& entry : std::span(schema->entries, schema->entry_count)) {
      if (entry.name != nullptr) immortal<trace::NcclPayloads>().describe(schema->id, entry.name, entry.offset);
    }
  });
  return 0;
}

int push_with_payload(Domain domain, const Payload*, std::size_t) {
  int level = -1;
  if (!is_forked_copy()) shielded([&] { level = push_range(domain, "unnamed range"); });
  return level;
}

int pop_with_payload(Domain domain, const Payload* payloads, std::size_t count) {
  int level = -1;
  if (is_forked_copy()) return level;
  shielded([&] {
    level = pop_range(domain);
    // NCCL knows a new communicator only when the range that makes it ends.
    if (count > 0) read_payload(domain, "", payloads);
  });
  return level;
}

}  // namespace

void read_payload(Domain domain, std::string_view range, const Payload* payload) {
  if (!is_nccl(domain) || payload == nullptr || payload->data == nullptr) return;
  std::unique_lock lock(shared_mutex());
  const auto message = immortal<trace::NcclPayloads>().read(range, payload->schema, {payload->data, payload->size});
  lock.unlock();
  if (const std::int64_t time = now(); message && immortal<Window>().covers(time))
    ThreadLog::mine().append(MessageEntry{time, *message});
}

void inject_nvtx_extension(void* module) {
  const auto* info = static_cast<const ExtensionModule*>(module);
  if (info == nullptr || info->id != kPayloadModule || info->segment_count == 0) return;
  const ExtensionModule::Segment& segment = info->segments[0];
  if (segment.slot_count <= kPopSlot) return;
  segment.slots[kRegisterSlot] = reinterpret_cast<std::intptr_t>(register_schema);
  segment.slots[kPushSlot] = reinterpret_cast<std::intptr_t>(push_with_payload);
  segment.slots[kPopSlot] = reinterpret_cast<std::intptr_t>(pop_with_payload);
}

}  // namespace whywait::injector
