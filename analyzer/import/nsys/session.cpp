#include <algorithm>
#include <charconv>
#include <set>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/nsys/export.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::nsys {
namespace {

using Environment = std::map<std::string, std::string, std::less<>>;

std::optional<std::int64_t> number_in(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found == environment.end()) return std::nullopt;
  const std::string_view text = found->second;
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

void find_task_rank(const Environment& environment, Session& session) {
  // A batch script has SLURM_PROCID too, but only a task of srun has the size of its step.
  constexpr std::pair<const char*, const char*> kLaunchers[] = {{"RANK", "WORLD_SIZE"},
                                                                {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                {"PMI_RANK", "PMI_SIZE"},
                                                                {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  for (const auto& [rank_name, size_name] : kLaunchers) {
    const auto rank = rank_number(number_in(environment, rank_name));
    const auto size = positive_count(number_in(environment, size_name));
    if (!rank || !size || *rank >= *size) continue;
    session.rank = rank;
    session.world_size = size;
    break;
  }
  // Where nsys ran the launcher, its own environment says nothing of the ranks.
  if (session.mpi_ranks.empty() ||
      (session.mpi_ranks.size() == 1 && session.mpi_ranks.begin()->second == session.rank)) {
    return;
  }
  session.rank = session.mpi_ranks.begin()->second;
  session.world_size.reset();
}

/// The profiler's own doubts about what it collected.
std::set<std::string> read_loss_warnings(Database& database, std::int64_t process) {
  std::set<std::string> warnings;
  database.scan("DIAGNOSTIC_EVENT", "severity? text? globalPid?", [&](const Row& row) {
    constexpr std::int64_t kWarning = 2, kError = 3;
    constexpr std::size_t kMostWarnings = 5;
    const auto has = [&](const char* word) { return row.text(1).find(word) != std::string_view::npos; };
    const bool about_it = low_id(process_of(row[2])) == 0 || process_of(row[2]) == process;
    if ((row[0] == kWarning || row[0] == kError) && about_it && warnings.size() < kMostWarnings &&
        (has("CUDA") || has("CUPTI")) && (has("Not all") || has("dropped") || has("lost"))) {
      warnings.insert(format("Nsight Systems warned: {}", as_valid_utf8(row.text(1))));
    }
  });
  return warnings;
}

}  // namespace

Session read_session(Database& database) {
  Session session;
  database.scan("TARGET_INFO_SESSION_START_TIME", "utcEpochNs?",
                [&](const Row& row) { session.started_ns = unix_time(row.maybe(0)); });
  database.scan("MPI_RANKS", "globalTid? rank?", [&](const Row& row) {
    if (const auto rank = rank_number(row.maybe(1))) session.mpi_ranks[process_of(row[0])] = *rank;
  });
  Environment environment;
  database.scan("META_DATA_CAPTURE", "name? value?", [&](const Row& row) {
    const std::string_view name = row.text(0);
    std::string value = as_valid_utf8(row.text(1));
    if (name == "PROCESS_0:COMMAND") session.command.insert(0, value);
    if (name.starts_with("PROCESS_0:ARGUMENT_")) session.command += ' ' + value;
    if (const std::size_t equals = value.find('='); name == "PROCESS_0:ENVIRONMENT_VARIABLE" && equals != value.npos) {
      std::erase(environment[value.substr(0, equals)] = value.substr(equals + 1), '"');
    }
  });
  for (const char* name : {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
                           "CUDA_MODULE_LOADING", "CUDA_SCALE_LAUNCH_QUEUES", "CUDA_VISIBLE_DEVICES"}) {
    if (environment.contains(name)) session.settings[name] = environment[name];
  }
  find_task_rank(environment, session);
  return session;
}

void apply_session(Export& from) {
  const Session session = read_session(from.database);
  for (auto& [key, draft] : from.processes) {
    model::Process& process = draft.process;
    model::Identity& identity = process.identity;
    identity.source = model::Source::Nsys;
    if (key != 0) identity.pid = low_id(key);
    if (const auto rank = session.mpi_ranks.find(key); rank != session.mpi_ranks.end()) identity.rank = rank->second;
    if (from.processes.size() == 1) {
      if (!identity.rank) identity.rank = session.rank;
      if (identity.rank == session.rank) identity.world_size = session.world_size;
      if (!session.command.empty()) identity.command = session.command;
    }
    process.settings = session.settings;
    // `nsys export --ts-normalize` writes Unix times.
    const bool absolute = session.started_ns && process.ops.start.front() > *session.started_ns / 2;
    process.origin_ns = absolute ? 0 : session.started_ns;
    for (const std::string& warning : read_loss_warnings(from.database, key)) {
      // The others are given for most recordings that stop before their program does.
      if (warning.find("CUPTI dropped") != std::string::npos) process.complete = false;
      process.warnings.push_back(warning);
    }
  }
}

}  // namespace whywait::import::nsys
