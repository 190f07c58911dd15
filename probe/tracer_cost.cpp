#include "probe/tracer_cost.hpp"

#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <system_error>

#include "analyzer/model/temporary.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::probe {
namespace {

namespace fs = std::filesystem;

constexpr int kRounds = 25;

/// This process's environment, less whatever would trace the child or change how it is traced.
std::vector<std::string> untraced_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool traces = variable.starts_with("WHYWAIT_") || variable.starts_with("CUDA_INJECTION64_PATH=") ||
                        variable.starts_with("NVTX_INJECTION64_PATH=") ||
                        (variable.starts_with("LD_PRELOAD=") && variable.find("libwhywait") != std::string_view::npos);
    if (!traces) kept.emplace_back(variable);
  }
  return kept;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(strings.begin(), strings.end(), pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// A process that times the loops whenever it is asked to.
class LoopProcess {
 public:
  LoopProcess(const fs::path& program, int ordinal, std::vector<std::string> environment) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    socket_ = ends[0];
    std::vector<std::string> arguments{program, "loops", std::to_string(ordinal)};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawn(&child_, program.c_str(), &actions, nullptr, null_terminated(arguments).data(),
                                  null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error == 0) return;
    close(socket_);
    throw std::system_error(error, std::generic_category(), "cannot run " + program.string());
  }
  LoopProcess(const LoopProcess&) = delete;
  ~LoopProcess() {
    close(socket_);
    waitpid(child_, nullptr, 0);
  }

  LoopTimes time_on(int cpu) const {
    LoopTimes times;
    if (send(socket_, &cpu, sizeof cpu, MSG_NOSIGNAL) != sizeof cpu ||
        recv(socket_, &times, sizeof times, MSG_WAITALL) != sizeof times) {
      throw std::runtime_error("the process that times the loops failed");
    }
    return times;
  }

 private:
  int socket_ = -1;
  pid_t child_ = 0;
};

model::TracerCost median_cost(std::vector<model::TracerCost> rounds) {
  using Cost = model::TracerCost;
  Cost median{.timestamps_on_host = true};
  const auto take_median = [&](auto part) {
    std::sort(rounds.begin(), rounds.end(), [&](const Cost& a, const Cost& b) { return a.*part < b.*part; });
    median.*part = rounds[rounds.size() / 2].*part;
  };
  for (const auto part :
       {&Cost::launch_ns, &Cost::copy_ns, &Cost::event_ns, &Cost::sync_ns, &Cost::graph_launch_node_ns,
        &Cost::device_kernel_ns, &Cost::device_copy_ns, &Cost::device_graph_node_ns}) {
    take_median(part);
  }
  take_median(&Cost::download_ns);
  take_median(&Cost::device_download_ns);
  return median;
}

}  // namespace

model::TracerCost cost_between(const LoopTimes& untraced, const LoopTimes& traced) {
  const auto added = [&](double LoopTimes::*loop) -> model::Time {
    return std::llround(std::max(0.0, traced.*loop - untraced.*loop));
  };
  model::TracerCost cost;
  cost.launch_ns = added(&LoopTimes::launch);
  cost.copy_ns = added(&LoopTimes::copy);
  cost.download_ns = added(&LoopTimes::download);
  cost.device_download_ns = added(&LoopTimes::device_download);
  cost.event_ns = added(&LoopTimes::event);
  cost.graph_launch_node_ns = added(&LoopTimes::graph_node);
  cost.device_kernel_ns = added(&LoopTimes::device_kernel);
  cost.device_copy_ns = added(&LoopTimes::device_copy);
  cost.device_graph_node_ns = added(&LoopTimes::device_graph_node);
  // A sync that finds finished work can cost more than one that finds none.
  cost.sync_ns = std::max(added(&LoopTimes::idle_sync),
                          added(&LoopTimes::launch_and_sync) - cost.launch_ns - cost.device_kernel_ns);
  return cost;
}

model::TracerCost measure_tracer_cost(const fs::path& program, int ordinal, const fs::path& recorder) {
  if (!fs::exists(recorder)) throw std::runtime_error("libwhywait.so was not found");
  const auto scratch = model::Temporary::directory("whywait-probe-");
  std::vector<std::string> environment = untraced_environment();
  const LoopProcess untraced(program, ordinal, environment);
  environment.push_back("CUDA_INJECTION64_PATH=" + fs::absolute(recorder).string());
  environment.push_back("WHYWAIT_OUTPUT=" + scratch.path());
  const LoopProcess traced(program, ordinal, environment);

  const int cpu = std::max(0, sched_getcpu());
  std::vector<model::TracerCost> rounds;
  for (int round = 0; round < kRounds; ++round) {
    const LoopTimes without = untraced.time_on(cpu);
    const LoopTimes with = traced.time_on(cpu);
    if (!with.traced) throw std::runtime_error("the recorder did not load CUPTI");
    rounds.push_back(cost_between(without, with));
  }
  return median_cost(std::move(rounds));
}

}  // namespace whywait::probe
