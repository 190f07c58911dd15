#include "injector/memory/earlier.hpp"

#include <atomic>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "injector/cupti/driver.hpp"
#include "injector/host/clock.hpp"
#include "injector/memory/ledger.hpp"
#include "injector/memory/plain_host.hpp"
#include "trace/processes.hpp"

namespace whywait::injector::earlier {
namespace {

using trace::AllocationKind;

std::atomic<std::int64_t> arrival{0}, last_end_of_context{0};

/// The driver writes answers of one to eight bytes, and this machine is little-endian.
struct Pointer {
  explicit Pointer(std::uint64_t address) {
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                       CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                       CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                       CU_POINTER_ATTRIBUTE_CONTEXT,
                                       CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* answers[] = {&type, &managed, &exportable, &pool, &context, &start, &bytes};
    if (!driver().pointer_attributes(std::size(questions), questions, answers, address)) type = 0;
  }

  std::optional<AllocationKind> kind() const {
    if (managed != 0) return AllocationKind::Managed;
    if (type == CU_MEMORYTYPE_HOST) return AllocationKind::Pinned;
    if (pool != 0) return AllocationKind::Pool;
    if (context == 0) return AllocationKind::Virtual;
    // That tells cudaMalloc's memory from a variable, which kernels reach without being given it.
    return exportable != 0 ? std::optional(AllocationKind::Device) : std::nullopt;
  }

  std::uint64_t type = 0, managed = 0, exportable = 0, pool = 0, context = 0, start = 0, bytes = 0;
};

struct Mapping {
  std::uint64_t start = 0, end = 0;
  std::string permissions, file;
};

std::vector<Mapping> list_mappings() {
  std::vector<Mapping> mappings;
  std::istringstream lines(trace::read_small_file("/proc/self/maps"));
  for (std::string line, skipped; std::getline(lines, line);) {
    Mapping& mapping = mappings.emplace_back();
    char dash = 0;
    std::istringstream(line) >> std::hex >> mapping.start >> dash >> mapping.end >> mapping.permissions >> skipped >>
        skipped >> skipped >> mapping.file;
  }
  return mappings;
}

}  // namespace

void expect_allocations() {
  arrival = now();
  // Whatever the driver calls pinned in one of these is ordinary memory, and no device's.
  for (const Mapping& mapping : list_mappings()) {
    if (mapping.permissions.starts_with('r') &&
        (mapping.file.empty() || mapping.file == "[heap]" || mapping.file == "/dev/zero"))
      note_plain_pinned(mapping.start, mapping.end - mapping.start);
  }
}

bool are_expected() { return arrival.load(std::memory_order_relaxed) != 0; }

std::optional<Found> adopt(std::uint64_t address) {
  const Pointer pointer(address);
  if (pointer.type == 0 || address - pointer.start >= pointer.bytes) return std::nullopt;
  const std::optional<AllocationKind> kind = pointer.kind();
  // Older than the blocks inside it.
  if (kind) ledger::adopt({.start = arrival - 1, .address = pointer.start, .bytes = pointer.bytes, .kind = *kind});
  return Found{pointer.start, pointer.bytes, kind.has_value()};
}

void adopt_block(std::uint64_t address, std::uint64_t bytes) {
  adopt(address);
  ledger::adopt({.start = arrival, .address = address, .bytes = bytes, .kind = AllocationKind::Block});
}

void note_end_of_context() {
  if (are_expected()) last_end_of_context = now();
}

bool is_known_at(std::int64_t time) { return time >= last_end_of_context.load(std::memory_order_relaxed); }

// The driver maps this device for its own purposes too.
bool has_managed_memory() {
  constexpr std::uint64_t kAlignment = 2 << 20;
  for (const Mapping& mapping : list_mappings()) {
    if (mapping.file != "/dev/nvidia-uvm") continue;
    for (std::uint64_t address = mapping.start; address < mapping.end; address += kAlignment) {
      if (Pointer(address).managed != 0) return true;
    }
  }
  return false;
}

}  // namespace whywait::injector::earlier
