#include "injector/store/activity_rows.hpp"

#include <cstdlib>

#include "injector/cupti/library.hpp"
#include "injector/host/environment.hpp"
#include "injector/store/cupti_enums.hpp"

namespace whywait::injector {
namespace {

template <typename Record>
const Record& as(const CUpti_Activity* record) {
  return *reinterpret_cast<const Record*>(record);
}

}  // namespace

void ActivityRows::add(const Buffers::Filled& buffer) {
  for (const Rows& rows : previews_[buffer.loan]) rows.table->erase(rows.after, rows.last);
  previews_.erase(buffer.loan);
  if (!buffer.preview) return read(buffer);

  std::vector<Rows>& shown = previews_[buffer.loan];
  for (Table* table : {&kernels_, &copies_, &memsets_, &host_functions_, &migrations_})
    shown.push_back({table, table->last_row()});
  const Counts before = counts_;
  read(buffer);
  counts_ = before;
  for (Rows& rows : shown) rows.last = rows.table->last_row();
}

void ActivityRows::read(const Buffers::Filled& buffer) {
  forced_ = buffer.forced;
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
  while (buffer.size != 0 && (result = cupti().next_record(buffer.data, buffer.size, &record)) == CUPTI_SUCCESS) {
    // Reading one of those frees a part of it.
    if (!buffer.preview || record->kind != CUPTI_ACTIVITY_KIND_OVERHEAD) add_record(record);
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) ++counts_.unreadable;
}

void ActivityRows::flush() {
  for (Table* table : {&kernels_, &copies_, &memsets_, &host_functions_, &overheads_, &migrations_}) table->flush();
}

// A `while` body's operations have no correlation, and go with the record before them.
bool ActivityRows::is_in_window(std::uint32_t correlation) {
  if (!borders_.has_any() || correlation == 0) return in_window_;
  return in_window_ = borders_.is_inside(catalog_.correlation(correlation));
}

template <typename Record, typename... Rest>
void ActivityRows::add_operation(Table& table, const Record& record, Rest... rest) {
  if (!is_in_window(record.correlationId)) return;
  ++counts_.operations;
  const bool timed = record.start != 0 && record.end != 0;
  if (!timed && !forced_) {
    ++counts_.untimed;
    return;
  }
  catalog_.describe_context(record.contextId, record.deviceId);
  table.add(record.start == 0 ? kNull : catalog_.cupti_time(record.start),
            timed ? static_cast<std::int64_t>(record.end - record.start) : kNull,
            catalog_.stream(record.contextId, record.streamId),
            record.correlationId == 0 ? kNull : catalog_.correlation(record.correlationId),
            record.channelType == CUPTI_CHANNEL_TYPE_INVALID ? kNull : record.channelID, record.channelType,
            null_if_zero(record.graphNodeId), rest...);
}

// One without times is no loss: its call tells that it was there, as it does with older versions.
template <typename Record>
void ActivityRows::add_host_function(const Record& record, std::uint64_t node) {
  if (record.start == 0 || !is_in_window(record.correlation)) return;
  catalog_.describe_context(record.context, record.device);
  host_functions_.add(catalog_.cupti_time(record.start),
                      record.end == 0 ? kNull : static_cast<std::int64_t>(record.end - record.start),
                      catalog_.stream(record.context, record.stream),
                      record.correlation == 0 ? kNull : catalog_.correlation(record.correlation), null_if_zero(node),
                      catalog_.thread(record.thread));
}

void ActivityRows::add_record(const CUpti_Activity* record) {
  switch (static_cast<int>(record->kind)) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return add_kernel(as<records::Kernel>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<records::Copy>(record);
      const std::uint64_t count = cupti().version >= kCupti12_8 ? as<records::BatchedCopy>(record).count : 1;
      return add_operation(copies_, copy, copy.bytes, direction_of(copy.copyKind), memory_of(copy.srcKind),
                           memory_of(copy.dstKind), std::max<std::uint64_t>(count, 1), kNull, kNull);
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<records::PeerCopy>(record);
      return add_operation(copies_, copy, copy.bytes, trace::Direction::Peer, memory_of(copy.srcKind),
                           memory_of(copy.dstKind), 1, copy.srcDeviceId, copy.dstDeviceId);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& memset = as<records::Memset>(record);
      return add_operation(memsets_, memset, memset.bytes, memory_of(memset.memoryKind));
    }
    case CUPTI_ACTIVITY_KIND_CONTEXT: return add_context(as<records::Context>(record));
    case records::kGreenContextKind: {
      const auto& green = as<records::GreenContext>(record);
      catalog_.describe_context(green.context, green.device);
      return add_green_context(green.context, green.parent, green.sm_count);
    }
    case records::kHostLaunchKind: return add_host_function(as<records::HostLaunch>(record), 0);
    case records::kHostNodeKind:
      return add_host_function(as<records::HostNode>(record), as<records::HostNode>(record).node);
    case CUPTI_ACTIVITY_KIND_STREAM: return add_stream(as<records::Stream>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return add_overhead(as<records::Overhead>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return add_migration(as<records::Migration>(record));
    default: return;  // A kind that another client turned on.
  }
}

void ActivityRows::add_kernel(const records::Kernel& kernel) {
  const auto wide = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  const bool cooperative = kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ||
                           kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_MULTI_DEVICE;
  counts_.launched_kernels += kernel.graphNodeId == 0;
  add_operation(
      kernels_, kernel,
      catalog_.launch(kernel.name, {wide(kernel.gridX), wide(kernel.gridY), wide(kernel.gridZ), wide(kernel.blockX),
                                    wide(kernel.blockY), wide(kernel.blockZ), kernel.registersPerThread,
                                    wide(kernel.staticSharedMemory), wide(kernel.dynamicSharedMemory), cooperative,
                                    kernel.clusterX * kernel.clusterY * kernel.clusterZ}));
}

void ActivityRows::add_context(const records::Context& record) {
  const auto& context = record.context;
  catalog_.describe_context(context.contextId, context.deviceId);
  if (cupti().version >= kCupti12_4 && record.is_green != 0) {
    add_green_context(context.contextId, record.parent, cupti().version > kCupti12_4 ? record.sm_count : kNull);
  } else {
    database_.run("UPDATE streams SET kind = ?, priority = 0 WHERE id = ?", trace::StreamKind::LegacyDefault,
                  catalog_.stream(context.contextId, context.nullStreamId));
  }
}

void ActivityRows::add_green_context(std::uint32_t context, std::uint32_t parent, std::int64_t sm_count) {
  database_.run("UPDATE contexts SET parent = ?, sm_count = ? WHERE id = ?", parent, sm_count, context);
}

void ActivityRows::add_stream(const records::Stream& stream) {
  // CUPTI's flags have the numbers of StreamKind. What the context's record said of its default stream stands.
  const int kind = stream.flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK;
  database_.run("UPDATE streams SET kind = max(kind, ?), priority = ? WHERE id = ?", kind <= 3 ? kind : 0,
                static_cast<std::int32_t>(stream.priority), catalog_.stream(stream.contextId, stream.streamId));
}

void ActivityRows::add_overhead(const records::Overhead& record) {
  const auto& overhead = record.overhead;
  if (cupti().version >= kCupti12_4) std::free(record.details);
  if (overhead.start == 0 || overhead.end == 0) return;
  const bool on_thread = overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
  overheads_.add(catalog_.cupti_time(overhead.start), overhead.end - overhead.start,
                 on_thread ? catalog_.thread(overhead.objectId.pt.threadId) : kNull,
                 overhead_kind_of(overhead.overheadKind), overhead.overheadKind);
}

void ActivityRows::add_migration(const records::Migration& migration) {
  if (migration.start == 0 || (settings().options.in_blocks && catalog_.cupti_time(migration.end) < 0)) return;
  const auto add_row = [&](trace::MigrationKind kind, std::uint32_t device, std::uint64_t bytes) {
    // A fault's flags hold the kind of access instead.
    const bool is_fault = kind == trace::MigrationKind::GpuFault;
    migrations_.add(catalog_.cupti_time(migration.start), migration.end - migration.start, kind, device, bytes,
                    settings().options.buffers ? null_if_zero(migration.address) : kNull,
                    is_fault ? trace::MigrationCause::Fault : migration_cause_of(migration.flags));
  };
  switch (migration.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      return add_row(trace::MigrationKind::H2D, migration.dstId, migration.value);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      return add_row(trace::MigrationKind::D2H, migration.srcId, migration.value);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      return add_row(trace::MigrationKind::Peer, migration.dstId, migration.value);
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      return add_row(trace::MigrationKind::GpuFault, migration.srcId, 0);
    default: return;
  }
}

}  // namespace whywait::injector
