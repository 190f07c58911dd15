#include "analyzer/import/nsys/export.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::nsys {
namespace {

using model::MemoryKind;
using model::OpKind;

/// The columns that all tables of operations share; a table's own follow from kOwn.
constexpr std::string_view kOperationColumns =
    "start end globalPid? deviceId contextId? streamId correlationId? graphNodeId? greenContextId? ";
constexpr int kOwn = 9;

/// `describe` fills in what the table's own columns say, or returns false to leave the row out.
template <typename Describe>
void scan_operations(Export& from, const char* table, const char* own_columns, Describe describe) {
  from.database.scan(table, std::string(kOperationColumns) + own_columns, [&](const Row& row) {
    ProcessDraft& draft = from.add(row[2]);
    const auto start = row.maybe(0), end = row.maybe(1), device = row.maybe(3), stream = row.maybe(5);
    if (!start || !end || !device || (*start == 0 && *end == 0)) return draft.flaws.count(Flaw::Incomplete);
    model::Operation operation{.start = *start, .end = *end};
    if (row[7] != 0) operation.flags |= model::kFromGraph;
    if (!describe(draft, row, operation)) return;
    if (!stream) return draft.flaws.count(Flaw::Incomplete);
    operation.stream = draft.stream(*device, draft.context(row.maybe(4), row[8]), *stream);
    draft.add_operation(operation, row[6]);
  });
}

/// ENUM_CUDA_MEM_KIND.
MemoryKind nsys_memory_kind(std::optional<std::int64_t> kind) {
  switch (kind.value_or(-1)) {
    case 0: return MemoryKind::Pageable;
    case 1: return MemoryKind::Pinned;
    case 2:
    case 3:
    case 5: return MemoryKind::Device;
    case 4:
    case 6: return MemoryKind::Managed;
    default: return MemoryKind::Unknown;
  }
}

/// ENUM_CUDA_MEMCPY_OPER. Arrays are device memory.
std::optional<OpKind> nsys_copy_kind(std::int64_t kind) {
  switch (kind) {
    case 1:
    case 3: return OpKind::H2D;
    case 2:
    case 4: return OpKind::D2H;
    case 5:
    case 6:
    case 7:
    case 8: return OpKind::D2D;
    case 10: return OpKind::Peer;
    default: return std::nullopt;
  }
}

/// ENUM_CUDA_UNIF_MEM_MIGRATION.
model::MigrationCause nsys_migration_cause(std::int64_t cause) {
  switch (cause) {
    case 1: return model::MigrationCause::Prefetch;
    case 2:
    case 3:
    case 5: return model::MigrationCause::Touch;
    default: return model::MigrationCause::Unknown;
  }
}

void read_kernels(Export& from) {
  scan_operations(from, "CUPTI_ACTIVITY_KIND_KERNEL",
                  "demangledName gridX? gridY? gridZ? blockX? blockY? blockZ? registersPerThread? "
                  "staticSharedMemory? dynamicSharedMemory? launchType?",
                  [&](ProcessDraft& draft, const Row& row, model::Operation& operation) {
                    std::optional<KernelName>& kernel = draft.kernels[{row[kOwn]}];
                    if (!kernel) kernel = draft.kernel(from.text(row[kOwn]));
                    operation.name = kernel->name;
                    operation.kind = kernel->kind;
                    const auto at = [&](int column) { return row[kOwn + column]; };
                    constexpr std::int64_t kRegularLaunch = 1;
                    operation.launch =
                        draft.launch({at(1), at(2), at(3), at(4), at(5), at(6), at(7),
                                      (at(8) & 0xffffffff) + (at(9) & 0xffffffff), at(10) > kRegularLaunch});
                    return true;
                  });
}

bool describe_nsys_copy(ProcessDraft& draft, const Row& row, model::Operation& operation) {
  constexpr std::int64_t kHostToHost = 9, kFirstMigration = 11, kMigrationToHost = 12, kLastMigration = 13;
  const std::int64_t direction = row[kOwn];
  operation.bytes = row[kOwn + 1];
  const auto kind = nsys_copy_kind(direction);
  if (!kind) {
    if (direction >= kFirstMigration && direction <= kLastMigration) {
      draft.add_migration({operation.start, operation.end, operation.bytes, static_cast<Index>(row[3]),
                           direction == kMigrationToHost, kNone, nsys_migration_cause(row[kOwn + 5])});
    } else {
      draft.flaws.count(direction == kHostToHost ? Flaw::HostCopy : Flaw::UnknownCopy);
    }
    return false;
  }
  operation.kind = *kind;
  operation.memory = copy_memory(*kind, nsys_memory_kind(row.maybe(kOwn + 2)), nsys_memory_kind(row.maybe(kOwn + 3)));
  if (row[kOwn + 4] > 1) operation.flags |= model::kBatched;
  return true;
}

}  // namespace

void read_operations(Export& from) {
  read_kernels(from);
  scan_operations(from, "CUPTI_ACTIVITY_KIND_MEMCPY", "copyKind bytes? srcKind? dstKind? copyCount? migrationCause?",
                  describe_nsys_copy);
  scan_operations(from, "CUPTI_ACTIVITY_KIND_MEMSET", "bytes? memKind?",
                  [](ProcessDraft&, const Row& row, model::Operation& operation) {
                    operation.kind = OpKind::Memset;
                    operation.bytes = row[kOwn];
                    operation.memory =
                        copy_memory(OpKind::Memset, MemoryKind::Device, nsys_memory_kind(row.maybe(kOwn + 1)));
                    return true;
                  });
  // By default Nsight Systems records a graph's launch as a whole.
  scan_operations(from, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graphId?",
                  [](ProcessDraft& draft, const Row& row, model::Operation& operation) {
                    draft.flaws.count(Flaw::WholeGraph);
                    operation.name = draft.text(format("CUDA graph {}", row[kOwn]));
                    operation.flags |= model::kFromGraph;
                    return true;
                  });
  from.database.scan("CUDA_UM_GPU_PAGE_FAULT_EVENTS", "start end globalPid deviceId", [&](const Row& row) {
    if (auto* draft = from.find(row[2]))
      draft->add_migration({.start = row[0],
                            .end = row[1],
                            .device = static_cast<Index>(row[3]),
                            .cause = model::MigrationCause::Touch});
  });

  // Records that were left out must not vanish with a process that has no others.
  std::uint64_t unusable = 0;
  std::erase_if(from.processes, [&](const auto& entry) {
    const bool idle = entry.second.process.ops.size() == 0;
    if (idle) unusable += entry.second.flaws[Flaw::Incomplete] + entry.second.flaws[Flaw::UnknownCopy];
    return idle;
  });
  if (unusable == 0) return;
  if (from.processes.empty()) throw model::InputError("has no GPU operation with a usable time, device and stream");
  from.processes.begin()->second.flaws.count(Flaw::Incomplete, unusable);
}

}  // namespace whywait::import::nsys
