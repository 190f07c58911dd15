#include "analyzer/import/nsys/export.hpp"

#include "analyzer/import/readers.hpp"

namespace whywait::import {
namespace nsys {

Export::Export(Database& source) : database(source) {
  if (!database.has_table("StringIds")) {
    throw model::InputError("lacks the table StringIds, which holds every name; export it again with all tables");
  }
  lookup_ = database.lookup("SELECT value FROM StringIds WHERE id = ?");
}

ProcessDraft& Export::add(std::int64_t global_id) {
  if (processes.empty()) {
    // Most exports are of one process.
    processes[process_of(global_id)].reserve(
        database.rows({"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET"}),
        database.rows({"CUPTI_ACTIVITY_KIND_RUNTIME"}),
        database.rows({"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "CUPTI_ACTIVITY_KIND_CUDA_EVENT"}));
  }
  return processes[process_of(global_id)];
}

ProcessDraft* Export::find(std::int64_t global_id) {
  const auto found = processes.find(process_of(global_id));
  if (found != processes.end()) return &found->second;
  // GPU records without a process go under 0. If all are so, the export is taken to be of one process.
  return processes.size() == 1 && processes.contains(0) ? &processes[0] : nullptr;
}

ProcessDraft* Export::find_pid(std::int64_t pid) {
  for (auto& [key, draft] : processes) {
    if (low_id(key) == pid) return &draft;
  }
  return find(0);
}

const std::string& Export::text(std::int64_t id) {
  auto found = texts_.find(id);
  if (found == texts_.end()) found = texts_.emplace(id, lookup_(id).value_or("")).first;
  return found->second;
}

}  // namespace nsys

void describe_nsys(Database& database, TraceFile& file) {
  const nsys::Session session = nsys::read_session(database);
  file.started_ns = session.started_ns.value_or(file.started_ns);
  file.rank = session.rank;
  file.world_size = session.world_size;
}

std::vector<model::Process> read_nsys(Database& database, const Progress& progress) {
  nsys::Export from(database);
  database.expect({"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET",
                   "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "NVTX_EVENTS",
                   "COMPOSITE_EVENTS", "SAMPLING_CALLCHAINS", "OSRT_API", "OSRT_CALLCHAINS"},
                  progress);
  nsys::read_operations(from);
  if (from.processes.empty()) {
    throw NoGpuActivity("has no GPU activity: no kernel, copy or memset. Record with nsys profile --trace=cuda,nvtx");
  }
  nsys::read_calls(from);
  nsys::read_ranges(from);
  nsys::read_nccl_messages(from);
  nsys::read_host(from);
  nsys::read_target(from);
  nsys::apply_session(from);
  std::vector<model::Process> processes;
  processes.reserve(from.processes.size());
  for (auto& [key, draft] : from.processes) processes.push_back(assemble(std::move(draft)));
  return processes;
}

}  // namespace whywait::import
