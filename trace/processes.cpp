#include "trace/processes.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace whywait::trace {
namespace {

using Lookup = std::function<std::string(const char*)>;

std::optional<int> whole_number(const std::string& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

/// Intel's Hydra names the job. MPICH's does not, but its proxy on each node is told the launcher's address.
std::string hydra_job(const Lookup& lookup) {
  if (const std::string id = lookup("I_MPI_HYDRA_UUID"); !id.empty()) return "hydra " + id;
  pid_t pid = getppid();
  while (const auto status = process_status(pid)) {
    const auto words = process_items(pid, "cmdline");
    const auto flag = std::find(words.begin(), words.end(), "--control-port");
    if (words.end() - flag >= 2) return "hydra " + flag[1];
    pid = status->parent;
  }
  return {};
}

Task scheduler_task(const Lookup& lookup) {
  const auto task = [&](const char* rank, const char* local, const char* size, std::string job) {
    return Task{whole_number(lookup(rank)), whole_number(lookup(local)), whole_number(lookup(size)), std::move(job)};
  };
  if (!lookup("OMPI_COMM_WORLD_RANK").empty()) {
    // Open MPI 4's namespace has only 16 varying bits; its transport key is random for each job.
    return task("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE",
                "ompi " + lookup("PMIX_NAMESPACE") + " " + lookup("OMPI_MCA_orte_precondition_transports"));
  }
  // Hydra sets the second in place of the first when it is reached by a port.
  if (const char* rank = lookup("PMI_RANK").empty() ? "PMI_ID" : "PMI_RANK"; !lookup(rank).empty()) {
    if (std::string job = hydra_job(lookup); !job.empty()) return task(rank, "MPI_LOCALRANKID", "PMI_SIZE", job);
  }
  if (!lookup("MV2_COMM_WORLD_RANK").empty() && !lookup("MPIRUN_ID").empty()) {
    return task("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE",
                "mpirun_rsh " + lookup("MPIRUN_ID"));
  }
  if (!lookup("FLUX_TASK_RANK").empty()) {
    return task("FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE", "flux " + lookup("FLUX_JOB_ID"));
  }
  // On Cray machines Flux and Slurm set these too, also for a step that is no job.
  const std::string step = lookup("SLURM_JOB_ID") + "." + lookup("SLURM_STEP_ID");
  if (const std::string application = lookup("PALS_APID"); !application.empty() && application != step) {
    return task("PALS_RANKID", "PALS_LOCAL_RANKID", "PMI_SIZE", "pals " + application);
  }
  // A batch script has no step, and an interactive shell is one task in which many programs are run.
  if (whole_number(lookup("SLURM_STEP_NUM_TASKS")) > 1 && lookup("SLURM_PTY_PORT").empty()) {
    return task("SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS",
                "slurm " + step + " " + lookup("SLURM_RESTART_COUNT"));
  }
  return {};
}

std::string torchrun_job(const Lookup& lookup, const std::string& scheduler_job) {
  const std::string attempt = " attempt " + lookup("TORCHELASTIC_RESTART_COUNT");
  // The error file is AGENT_DIRECTORY/attempt_N/RANK/error.json, and the directory's name is random.
  const std::string error_file = lookup("TORCHELASTIC_ERROR_FILE");
  const auto directory_end = error_file.rfind("/attempt_");
  if (lookup("LOCAL_WORLD_SIZE") == lookup("WORLD_SIZE") && directory_end != std::string::npos) {
    return "torchrun " + error_file.substr(0, directory_end) + attempt;
  }
  if (!scheduler_job.empty()) return scheduler_job + attempt;
  return "torchrun " + lookup("TORCHELASTIC_RUN_ID") + " " + lookup("MASTER_ADDR") + ":" + lookup("MASTER_PORT") +
         attempt;
}

}  // namespace

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string file_name_part(std::string text) {
  text.resize(std::min<std::size_t>(text.size(), 64));
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return kPlainLetters.find(letter) == std::string_view::npos; }, '_');
  if (text.starts_with('.') || text.starts_with('-')) text[0] = '_';
  return text;
}

std::string read_small_file(const std::string& path) {
  std::string text;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return text;
  char block[4096];
  for (ssize_t got = 0; text.size() < (8U << 20) && (got = read(file, block, sizeof block)) > 0;)
    text.append(block, got);
  close(file);
  return text;
}

std::vector<std::string> process_items(pid_t pid, const char* file) {
  const std::string text = read_small_file("/proc/" + std::to_string(pid) + "/" + file);
  std::vector<std::string> items;
  for (std::size_t at = 0; at < text.size(); at += items.back().size() + 1) items.emplace_back(text.c_str() + at);
  return items;
}

std::optional<ProcessStatus> process_status(pid_t pid) {
  const std::string text = read_small_file("/proc/" + std::to_string(pid) + "/stat");
  const auto name_end = text.rfind(')');
  int parent = 0;
  unsigned long long start = 0;
  if (name_end == std::string::npos ||
      std::sscanf(text.c_str() + name_end,
                  ") %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu", &parent,
                  &start) != 2) {
    return std::nullopt;
  }
  return ProcessStatus{parent, start};
}

Task find_task(const Lookup& lookup) {
  Task outer = scheduler_task(lookup);
  Task inner{whole_number(lookup("RANK")), whole_number(lookup("LOCAL_RANK")), whole_number(lookup("WORLD_SIZE")), {}};
  if (!inner.rank || !inner.world_size) return outer;
  if (!lookup("TORCHELASTIC_RUN_ID").empty()) {
    inner.job = torchrun_job(lookup, outer.job);
    return inner;
  }
  // Other launchers of PyTorch set the same variables. They name the ranks if they know of more than the scheduler.
  if (outer.world_size >= inner.world_size) return outer;
  inner.job = outer.job;
  return inner;
}

}  // namespace whywait::trace
