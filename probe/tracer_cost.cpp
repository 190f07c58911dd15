#include "probe/tracer_cost.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "analyzer/model/text.hpp"

namespace whywait::probe {
namespace {

namespace fs = std::filesystem;

class ScratchDirectory {
 public:
  ScratchDirectory() {
    std::string name = fs::temp_directory_path() / "whywait-probe-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    path_ = name;
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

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

LoopTimes loops_in_child(const fs::path& program, int ordinal, std::vector<std::string> environment,
                         const fs::path& reply) {
  std::vector<std::string> arguments{program, "loops", std::to_string(ordinal)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, reply.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr, null_terminated(arguments).data(),
                                null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program.string());

  int status = 0;
  waitpid(child, &status, 0);
  LoopTimes times;
  if (status != 0 || !std::ifstream(reply, std::ios::binary).read(reinterpret_cast<char*>(&times), sizeof times)) {
    throw std::runtime_error("the process that times the loops failed");
  }
  return times;
}

}  // namespace

model::TracerCost cost_between(const LoopTimes& untraced, const LoopTimes& traced) {
  const auto added = [&](double LoopTimes::*loop) -> model::Time {
    return std::llround(std::max(0.0, traced.*loop - untraced.*loop));
  };
  model::TracerCost cost;
  cost.launch_ns = added(&LoopTimes::launch);
  cost.copy_ns = added(&LoopTimes::copy);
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
  const ScratchDirectory scratch;
  std::vector<std::string> environment = untraced_environment();
  const LoopTimes untraced = loops_in_child(program, ordinal, environment, scratch.path() / "reply");

  environment.push_back("CUDA_INJECTION64_PATH=" + fs::absolute(recorder).string());
  environment.push_back("WHYWAIT_OUTPUT=" + scratch.path().string());
  const LoopTimes traced = loops_in_child(program, ordinal, environment, scratch.path() / "reply");
  if (!traced.traced) throw std::runtime_error("the recorder did not load CUPTI");
  return cost_between(untraced, traced);
}

}  // namespace whywait::probe
