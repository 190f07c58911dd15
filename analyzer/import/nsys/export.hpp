#pragma once

#include <map>
#include <unordered_map>

#include "analyzer/import/draft/draft.hpp"
#include "analyzer/import/sqlite/database.hpp"

namespace whywait::import::nsys {

/// A global id packs a machine, a process and a thread; the last two have 24 bits each.
constexpr std::int64_t process_of(std::int64_t global_id) { return global_id >> 24; }
constexpr std::int64_t low_id(std::int64_t id) { return id & 0xffffff; }

struct ProcessDraft : Draft {
  // By the export's string id.
  model::KeyedRows<1, std::optional<KernelName>> kernels;
  model::KeyedRows<1, std::optional<ApiName>> apis;
  Interner<1> modules;

  /// The context that a record is of. One of a green context may name both that and its parent.
  std::int64_t context(std::optional<std::int64_t> stated, std::int64_t green) {
    if (green == 0) return stated.value_or(kUnstated);
    if (stated && *stated != green) green_contexts.try_emplace(green, GreenContext{*stated});
    return green;
  }
};

/// An Nsight Systems export that is being read.
class Export {
 public:
  explicit Export(Database& source);

  Database& database;
  std::map<std::int64_t, ProcessDraft> processes;  // Those with GPU records, by `process_of`.

  /// The process of a global id, added if it is new.
  ProcessDraft& add(std::int64_t global_id);
  /// Null if it has no GPU records.
  ProcessDraft* find(std::int64_t global_id);
  /// For the tables that give only a pid.
  ProcessDraft* find_pid(std::int64_t pid);

  /// Empty if the export lacks it.
  const std::string& text(std::int64_t id);

 private:
  std::function<std::optional<std::string>(std::int64_t)> lookup_;
  std::unordered_map<std::int64_t, std::string> texts_;
};

/// Kernels, copies and memsets. They decide which processes there are, so they come first.
void read_operations(Export& from);
/// CUDA and MPI calls, with their syncs, events and backtraces.
void read_calls(Export& from);
/// NVTX ranges and names, and overheads.
void read_ranges(Export& from);
/// The payloads of NCCL's ranges, which an export has if it was made with --include-blobs=true.
void read_nccl_messages(Export& from);
/// CPU samples and calls of the OS runtime libraries.
void read_host(Export& from);
/// Devices, streams, and the names of threads, processes and the host.
void read_target(Export& from);

/// How the recording was started.
struct Session {
  std::optional<std::int64_t> started_ns;
  std::string command;
  std::map<std::string, std::string> settings;
  std::map<std::int64_t, int> mpi_ranks;  // By `process_of`.
  std::optional<int> rank;                // Of the task that nsys itself ran as.
  std::optional<int> world_size;
};

Session read_session(Database& database);
/// Gives each process its identity, settings and clock, and the profiler's warnings of loss.
void apply_session(Export& from);

}  // namespace whywait::import::nsys
