#include <algorithm>
#include <tuple>
#include <utility>

#include "analyzer/import/limits.hpp"
#include "analyzer/import/native/recording.hpp"
#include "trace/format.hpp"

namespace whywait::import::native {
namespace {

using model::MemoryKind;
using model::OpKind;

/// The columns that kernels, copies and memsets share; a table's own follow from kOwnColumn.
constexpr std::string_view kSharedColumns = "start_ns duration_ns stream correlation channel channel_type graph_node ";
constexpr int kOwnColumn = 7;

MemoryKind recorded_memory_kind(std::int64_t kind) {
  switch (static_cast<trace::Memory>(kind)) {
    case trace::Memory::Pageable: return MemoryKind::Pageable;
    case trace::Memory::Pinned: return MemoryKind::Pinned;
    case trace::Memory::Device: return MemoryKind::Device;
    case trace::Memory::Managed: return MemoryKind::Managed;
    default: return MemoryKind::Unknown;
  }
}

class OperationReader {
 public:
  explicit OperationReader(Recording& from) : from_(from), draft_(from.draft) {}

  void read() {
    read_launches();
    scan("kernels", "launch", [&](const Row& row, model::Operation& operation) {
      const Configuration* launch = launches_.find(row[kOwnColumn]);
      const KernelName kernel = launch ? launch->kernel : draft_.kernel("");
      operation.name = kernel.name;
      operation.kind = kernel.kind;
      operation.launch = launch ? launch->launch : kNone;
      return true;
    });
    scan("copies", "bytes direction source destination count",
         [&](const Row& row, model::Operation& operation) { return describe_copy(row, operation); });
    scan("memsets", "bytes memory", [&](const Row& row, model::Operation& operation) {
      operation.kind = OpKind::Memset;
      operation.bytes = row[kOwnColumn];
      operation.memory = copy_memory(OpKind::Memset, MemoryKind::Device, recorded_memory_kind(row[kOwnColumn + 1]));
      return true;
    });
  }

 private:
  struct Configuration {
    KernelName kernel;
    Index launch = kNone;
  };

  void read_launches() {
    IdTable<KernelName> names;
    from_.database.scan("launches",
                        "id name grid_x grid_y grid_z block_x block_y block_z registers static_shared_bytes "
                        "dynamic_shared_bytes cooperative",
                        [&](const Row& row) {
                          KernelName& kernel = names[row[1]];
                          if (kernel.name == 0) kernel = draft_.kernel(from_.text(row[1]));
                          const std::int64_t shared = (row[9] & 0xffffffff) + (row[10] & 0xffffffff);
                          launches_[row[0]] = {kernel, draft_.launch({row[2], row[3], row[4], row[5], row[6], row[7],
                                                                      row[8], shared, row[11] != 0})};
                        });
  }

  bool describe_copy(const Row& row, model::Operation& operation) {
    switch (static_cast<trace::Direction>(row[kOwnColumn + 1])) {
      case trace::Direction::H2D: operation.kind = OpKind::H2D; break;
      case trace::Direction::D2H: operation.kind = OpKind::D2H; break;
      case trace::Direction::D2D: operation.kind = OpKind::D2D; break;
      case trace::Direction::Peer: operation.kind = OpKind::Peer; break;
      case trace::Direction::H2H: draft_.flaws.count(Flaw::HostCopy); return false;
      default: draft_.flaws.count(Flaw::UnknownCopy); return false;
    }
    operation.bytes = row[kOwnColumn];
    operation.memory = copy_memory(operation.kind, recorded_memory_kind(row[kOwnColumn + 2]),
                                   recorded_memory_kind(row[kOwnColumn + 3]));
    if (row[kOwnColumn + 4] > 1) operation.flags |= model::kBatched;
    return true;
  }

  template <typename Describe>
  void scan(const char* table, const char* own_columns, Describe describe) {
    from_.database.scan(table, std::string(kSharedColumns) + own_columns, [&](const Row& row) {
      const auto start = row.maybe(0), duration = row.maybe(1);
      const StreamId* stream = from_.streams.find(row.maybe(2));
      if (!stream || (!start && duration)) return draft_.flaws.count(Flaw::Incomplete);
      model::Operation operation{.start = start.value_or(Draft::kOpenEnd), .stream = *stream};
      operation.end = end_of(operation.start, duration);
      if (!duration) operation.flags |= model::kUnfinished;
      if (!describe(row, operation)) return;
      if (const auto channel = row.maybe(4)) {
        const auto& [device, context, id] = draft_.stream_keys[*stream];
        operation.channel = channels_.intern({device, context, row[5], *channel});
      }
      if (const auto node = row.maybe(6)) {
        operation.graph_node = from_.graph_nodes.intern({*node});
        operation.flags |= model::kFromGraph;
      }
      draft_.add_operation(operation, row[3]);
    });
  }

  Recording& from_;
  Draft& draft_;
  IdTable<Configuration> launches_;
  Interner<4> channels_;
};

/// CUPTI tells no start of a kernel that has not ended. The first such to be issued has nothing left ahead of it, so
/// it has been running since its stream was free. Otherwise the GPU would seem to wait for the host.
void start_first_unfinished(Draft& draft) {
  model::Operations& ops = draft.process.ops;
  OpId first = kNone;
  for (const OpId op : ops.ids()) {
    if (ops.end[op] != Draft::kOpenEnd || draft.op_correlations[op] == 0) continue;
    if (first == kNone || draft.op_correlations[op] < draft.op_correlations[first]) first = op;
  }
  if (first == kNone || ops.start[first] != Draft::kOpenEnd || !is_kernel(ops.kind[first])) return;
  const auto call = std::ranges::find(draft.call_correlations, draft.op_correlations[first]);
  if (call == draft.call_correlations.end()) return;
  Time start = draft.process.calls.end[CallId(call - draft.call_correlations.begin())];
  for (const OpId op : ops.ids()) {
    if (ops.stream[op] == ops.stream[first] && ops.end[op] != Draft::kOpenEnd) start = std::max(start, ops.end[op]);
  }
  ops.start[first] = start;
}

/// A program may go on after CUPTI was made to give up a long kernel. That kernel was over by the time that later
/// work of its stream started.
void end_overtaken_operations(Draft& draft) {
  model::Operations& ops = draft.process.ops;
  std::multimap<std::pair<StreamId, Correlation>, OpId> unfinished;  // In each stream's order.
  for (const OpId op : ops.ids()) {
    if (ops.is_unfinished(op)) unfinished.insert({{ops.stream[op], draft.op_correlations[op]}, op});
  }
  if (unfinished.empty()) return;
  const auto end_by = [&](OpId op, OpId later) {
    if (ops.stream[op] != ops.stream[later] || draft.op_correlations[op] == 0) return;
    const Time bound = std::min(ops.start[later], ops.end[op]);
    if (ops.start[op] == ops.end[op]) ops.start[op] = std::min(ops.start[op], bound);
    ops.end[op] = std::max(ops.start[op], bound);
  };
  for (const OpId op : ops.ids()) {
    if (ops.is_unfinished(op)) continue;
    const auto after = unfinished.lower_bound({ops.stream[op], draft.op_correlations[op]});
    if (after != unfinished.begin()) end_by(std::prev(after)->second, op);
  }
  for (auto later = std::prev(unfinished.end()); later != unfinished.begin(); --later) {
    end_by(std::prev(later)->second, later->second);
  }
}

/// One that never returned, or has no call, is left to be inferred like those of a source that times none.
void read_host_functions(Recording& from) {
  std::unordered_multimap<Correlation, model::Interval> runs;
  from.database.scan("host_functions", "start_ns duration_ns correlation", [&](const Row& row) {
    const auto is_short = [](std::optional<Time> time) {
      return time && *time >= 0 && *time <= limits::kTimeFromMiddle;
    };
    if (is_short(row.maybe(0)) && is_short(row.maybe(1)) && row.maybe(2))
      runs.emplace(static_cast<Correlation>(row[2]), model::Interval{row[0], row[0] + row[1]});
  });
  if (runs.empty()) return;
  model::Process& process = from.draft.process;
  for (const CallId call : process.calls.ids()) {
    const model::ApiKind kind = process.api_kind(call);
    if (kind != model::ApiKind::HostCallback && kind != model::ApiKind::GraphLaunch) continue;
    const Time issued = process.calls.start[call];
    const auto [first, last] = runs.equal_range(from.draft.call_correlations[call]);
    for (auto run = first; run != last; ++run) {
      if (issued >= 0 && issued <= run->second.end)
        process.host_functions.push_back({issued, run->second.start, run->second.end});
    }
    runs.erase(first, last);
  }
  std::ranges::sort(process.host_functions, {}, [](const auto& run) { return std::tuple(run.issued, run.end); });
}

}  // namespace

void read_device_records(Recording& from) {
  OperationReader(from).read();
  end_overtaken_operations(from.draft);
  start_first_unfinished(from.draft);
  read_host_functions(from);
}

void set_untimed_aside(model::Process& process) {
  if (std::none_of(process.calls.result.begin(), process.calls.result.end(), model::is_sticky)) return;
  process.messages.clear();  // They would name the wrong kernels, and a failed run is not compared with its peers.
  const model::Operations all = std::exchange(process.ops, {});
  for (const OpId op : all.ids()) {
    const model::Operation row = all.row(op);
    (row.flags & model::kUnfinished) != 0 ? process.untimed.push_back(row) : void(process.ops.add(row));
  }
  std::stable_sort(process.untimed.begin(), process.untimed.end(),
                   [](const model::Operation& a, const model::Operation& b) { return a.call < b.call; });
}

}  // namespace whywait::import::native
