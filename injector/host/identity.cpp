#include "injector/host/identity.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "injector/host/clock.hpp"
#include "injector/host/environment.hpp"
#include "trace/processes.hpp"
#include "trace/stable_hash.hpp"

namespace whywait::injector {
namespace {

constexpr const char* kSchedulingVariables[] = {
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_GRAPHS_USE_NODE_PRIORITY",
    "CUDA_DEVICE_WAITS_ON_EXCEPTION",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_MPS_CLIENT_PRIORITY",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_CACHE_DISABLE",
};

std::string link_target(const char* path) {
  char target[PATH_MAX];
  const ssize_t length = readlink(path, target, sizeof target);
  return {target, static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::string shell_quoted(const std::string& word) {
  if (!word.empty() && word.find_first_not_of(std::string(trace::kPlainLetters) + "/=:,+@%") == std::string::npos)
    return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string command_line() {
  std::string line;
  for (const auto& word : trace::process_items(getpid(), "cmdline"))
    line += (line.empty() ? "" : " ") + shell_quoted(word);
  return line;
}

/// Every host derives the same.
std::string short_id(const std::string& text) {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(trace::stable_hash(text)));
  return digits;
}

bool started_with_injection(pid_t pid) {
  const auto entries = trace::process_items(pid, "environ");
  return std::any_of(entries.begin(), entries.end(), [](const std::string& entry) {
    return entry.starts_with("CUDA_INJECTION64_PATH=") && trace::names_whywait(entry);
  });
}

}  // namespace

std::string new_invocation() {
  if (!trace::names_whywait(variable(trace::kCudaInjectionVariable))) {
    return short_id(trace::host_name() + " " + std::to_string(getpid()) + " " + std::to_string(now()));
  }
  // The driver loaded this library, so ancestors that never use CUDA had no chance to leave an id.
  pid_t first = getpid();
  auto status = trace::process_status(first);
  while (status && started_with_injection(status->parent)) status = trace::process_status(first = status->parent);
  return short_id(trace::read_small_file("/proc/sys/kernel/random/boot_id") + trace::host_name() + " " +
                  std::to_string(first) + " " + std::to_string(status ? status->start_ticks : now()));
}

Identity identify_process(const trace::Options& options, int block) {
  const trace::Task task = trace::find_task(variable);
  const std::string executable = link_target("/proc/self/exe");
  const std::string invocation = block == 0 ? variable(trace::kInvocationVariable) : new_invocation();
  const std::string shared = !options.run_id.empty() ? options.run_id : task.job.empty() ? "" : short_id(task.job);
  const std::string run = shared.empty() ? invocation : block <= 1 ? shared : shared + "-" + std::to_string(block);

  Identity identity;
  identity.file_stem = trace::file_name_part(executable.substr(executable.rfind('/') + 1)) +
                       (task.rank ? "-rank" + std::to_string(*task.rank) : "") + "-" +
                       trace::file_name_part(trace::host_name()) + "-" + std::to_string(getpid());
  identity.texts = {{"command", command_line()},
                    {"executable", executable},
                    {"directory", link_target("/proc/self/cwd")},
                    {"host", trace::host_name()},
                    {"run", run},
                    {"invocation", invocation},
                    {"label", options.label},
                    {"whywait_version", WHYWAIT_VERSION}};
  identity.numbers = {
      {"pid", getpid()}, {"parent_pid", getppid()}, {"stacks", options.stacks}, {"buffers", options.buffers}};
  if (block > 0) identity.numbers.emplace_back("block", block);
  // Even if the first one's trace has been deleted, its Run still has that name.
  if (block > 1) identity.file_stem += "-" + std::to_string(block);
  if (task.rank) identity.numbers.emplace_back("rank", *task.rank);
  if (task.local_rank) identity.numbers.emplace_back("local_rank", *task.local_rank);
  if (task.world_size) identity.numbers.emplace_back("world_size", *task.world_size);
  for (const char* name : kSchedulingVariables) {
    if (std::string value = variable(name); !value.empty()) identity.settings.emplace_back(name, std::move(value));
  }
  return identity;
}

}  // namespace whywait::injector
