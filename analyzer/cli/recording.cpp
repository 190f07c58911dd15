#include "analyzer/cli/recording.hpp"

#include <unistd.h>

#include <sys/wait.h>
#include <sstream>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <random>
#include <set>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/launcher.hpp"
#include "analyzer/cli/probe.hpp"
#include "analyzer/cli/surroundings.hpp"
#include "analyzer/cli/terminal.hpp"
#include "analyzer/import/discover.hpp"
#include "analyzer/model/environment.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/symbols.hpp"
#include "trace/executable.hpp"
#include "trace/open.hpp"
#include "trace/options.hpp"
#include "trace/processes.hpp"

namespace whywait::cli {
namespace {

using Paths = std::set<std::string>;

std::filesystem::path find_recorder() {
  auto path = recorder_library();
  if (std::filesystem::exists(path)) return path;
  throw model::InputError(
      format("{} is missing. It is built where CMake finds a CUDA toolkit with CUPTI.", path.string()));
}

trace::Options checked_options(const Recording& recording) {
  try {
    return trace::read_options([&](const char* name) {
      return recording.variables.contains(name) ? recording.variables.at(name) : inherited(name);
    });
  } catch (const std::invalid_argument& error) {
    throw model::InputError(error.what());
  }
}

/// The driver loads the recorder, so processes that never use CUDA are left wholly alone.
void add_injection(std::map<std::string, std::string>& variables, const std::string& recorder) {
  const std::string other = inherited(trace::kCudaInjectionVariable);
  if (trace::is_another_tool(other)) variables[trace::kDisplacedInjectionVariable] = other;
  variables[trace::kCudaInjectionVariable] = recorder;
  if (!trace::is_another_tool(inherited(trace::kNvtxInjectionVariable)))
    variables[trace::kNvtxInjectionVariable] = recorder;
}

/// As execvp finds it.
std::string path_of_command(const std::string& name) {
  std::istringstream directories(name.find('/') == std::string::npos ? inherited("PATH") : "");
  for (std::string directory; std::getline(directories, directory, ':');) {
    const std::filesystem::path path = std::filesystem::path(directory) / name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

/// A CUDA program gets the recorder from its start, so that the buffers which it makes before CUDA starts have lines.
void add_preload(Recording& recording, const std::string& recorder) {
  if (!inherited("LD_PRELOAD").empty() || recorder.find_first_of(" :") != std::string::npos ||
      !trace::is_cuda_program(path_of_command(recording.command[0])))
    return;
  recording.variables["LD_PRELOAD"] = recorder;
  recording.variables[trace::kOwnPreloadVariable] = "1";
}

Paths traces_in(const std::string& directory) {
  Paths paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(directory, absent)) {
    if (entry.path().extension() == ".sqlite") paths.insert(entry.path());
  }
  return paths;
}

struct Harvest {
  Paths traces;
  bool has_operations = false;
};

/// Other runs may be writing to the same directory, such as thousands of tasks on other hosts.
Harvest harvest(const std::string& directory, const Paths& before, const std::string& invocation, bool this_host_only) {
  Harvest found;
  const std::string host = this_host_only ? trace::file_name_part(trace::host_name()) : "";
  for (const std::string& path : traces_in(directory)) {
    if (before.contains(path) || path.find(host, directory.size()) == std::string::npos) continue;
    const trace::Glance glance = trace::glance_at(path);
    if (glance.invocation != invocation) continue;
    found.traces.insert(path);
    found.has_operations = found.has_operations || glance.has_operations;
  }
  return found;
}

// The report repeats what there is to say about missing binaries.
void store_source_lines(const Paths& traces) {
  for (const std::string& path : traces) {
    try {
      if (!trace::is_being_recorded(path)) symbols::store_lines(path);
    } catch (const model::InputError& error) {
      tell(error.what());
    }
  }
}

void print_report(ReadOptions reading, const std::string& directory, const Paths& traces) {
  const import::Found found = import::find_traces(directory, import::Reports::LeaveUnexported);
  const auto& newest = found.runs.front().files;
  const bool is_newest =
      newest.size() == traces.size() &&
      std::all_of(newest.begin(), newest.end(), [&](const auto& file) { return traces.contains(file.path); });
  // Reading the directory would export the Nsight Systems reports that lie in it.
  const bool by_directory = is_newest && import::reports_to_export(directory).empty();
  reading.traces = by_directory ? std::vector{directory} : std::vector(traces.begin(), traces.end());
  std::fputs(make_report(reading, "text", stderr).c_str(), stderr);
}

}  // namespace

int record_and_report(Recording recording) {
  const trace::Options options = checked_options(recording);
  const std::filesystem::path recorder = find_recorder();
  const trace::Task task = trace::find_task(inherited);
  const bool is_task = !task.job.empty();
  std::random_device random;
  const std::string invocation = format("{:08x}{:08x}", random(), random());
  recording.variables[trace::kInvocationVariable] = invocation;
  recording.variables["WHYWAIT_OUTPUT"] = std::filesystem::absolute(options.output);
  add_injection(recording.variables, recorder);
  if (options.buffers && options.stacks) add_preload(recording, recorder);
  // Other tasks would disturb the measurement, and it them.
  if (!is_task) measure_tracer_cost_once();

  const Paths before = traces_in(options.output);
  const int status = run_to_end(recording.command, recording.variables, [&](int pid) {
    if (options.paused) tell(format("Paused. Record with `whywait start {0}` and `whywait stop {0}`.", pid));
  });

  // Nothing from here on may change how the program is seen to have ended, not even a closed stderr.
  std::signal(SIGPIPE, SIG_IGN);
  Harvest found;
  try {
    found = harvest(options.output, before, invocation, is_task);
    if (options.stacks) store_source_lines(found.traces);
    if (found.traces.empty()) {
      const char* unused = WIFSIGNALED(status) ? "was ended by a signal before it used a GPU" : "never used a GPU";
      if (!is_task)
        tell(format("No trace was written: {} {}, or could not write in {}.", recording.command[0], unused,
                    options.output));
    } else if (!is_task) {
      print_report(recording.reading, options.output, found.traces);
    } else if (task.rank == 0) {
      tell(format("Once the job has ended, run `whywait report {}`.", options.output));
    }
  } catch (const std::exception& error) {
    tell(error.what());
  }
  if (recording.require_trace && !found.has_operations) {
    tell("No GPU work was recorded, and --require-trace was given.");
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return kBadInput;
  }
  return end_like(status);
}

}  // namespace whywait::cli
