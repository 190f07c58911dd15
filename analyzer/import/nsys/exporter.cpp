#include "analyzer/import/nsys/exporter.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include "analyzer/import/descriptor.hpp"
#include "analyzer/import/foreign_files.hpp"
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/environment.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import::nsys {
namespace {

constexpr const char* kExporterVariable = "WHYWAIT_NSYS";

// Nsight Compute ships an nsys too, and it is the only one that conda's toolkit has.
constexpr const char* kPlacesInAToolkit[] = {"/bin/nsys", "/nsight-systems*/bin/nsys",
                                             "/nsight-compute*/host/target-linux-*/nsys"};
constexpr const char* kInstalledPlaces[] = {
    "/opt/nvidia/nsight-systems*/*/bin/nsys",
    "/usr/local/cuda*/bin/nsys",
    "/usr/local/cuda*/nsight-systems*/bin/nsys",
    "/opt/cuda/bin/nsys",
    "/opt/nvidia/hpc_sdk/*/*/profilers/Nsight_Systems/bin/nsys",
    "/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys",
};

/// The newest version first. Only `pattern` has wildcards.
std::vector<std::string> matches_below(const std::string& directory, const char* pattern) {
  std::string escaped;
  for (const char letter : directory) escaped += letter == '/' ? std::string("/") : std::string{'\\', letter};
  glob_t found{};
  glob((escaped + pattern).c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::sort(paths.begin(), paths.end(), [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

std::vector<std::string> places_to_look() {
  const std::string chosen = inherited(kExporterVariable);
  if (!chosen.empty()) return {chosen};
  std::vector<std::string> places;
  std::istringstream path(inherited("PATH"));
  for (std::string directory; std::getline(path, directory, ':');) {
    if (!directory.empty()) places.push_back(directory + "/nsys");
  }
  const auto add = [&](const std::string& directory, const char* pattern) {
    for (std::string& match : matches_below(directory, pattern)) places.push_back(std::move(match));
  };
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const std::string toolkit = inherited(name);
    if (toolkit.empty()) continue;
    for (const char* pattern : kPlacesInAToolkit) add(toolkit, pattern);
  }
  for (const char* pattern : kInstalledPlaces) add("", pattern);
  return places;
}

struct Attempt {
  int status = 0;    // As waitpid gives it.
  std::string said;  // On stdout and stderr, as one line.
};

std::string one_line_of(const Descriptor& log) {
  constexpr std::size_t kMostBytes = 1000;
  std::string bytes(kMostBytes, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(log.get(), bytes.data(), bytes.size(), 0)));
  std::istringstream words(bytes);
  std::string line;
  for (std::string word; words >> word;) line += line.empty() ? word : ' ' + word;
  return line;
}

Attempt run_and_wait(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const Descriptor log(memfd_create("nsys", MFD_CLOEXEC)), nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const pid_t parent = getpid();
  const pid_t child = log ? fork() : -1;
  if (child < 0) throw model::InputError(format("nsys cannot be started: {}", std::generic_category().message(errno)));
  if (child == 0) {
    // An export can take minutes, and is of no use once this command has ended.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    dup2(nothing.get(), STDIN_FILENO);
    if (getppid() == parent) execv(arguments[0], arguments.data());
    constexpr char kNotRun[] = "it cannot be run on this machine";
    _exit(write(STDERR_FILENO, kNotRun, sizeof kNotRun - 1) < 0 ? 126 : 127);
  }
  Attempt attempt;
  while (waitpid(child, &attempt.status, 0) < 0 && errno == EINTR) continue;
  attempt.said = one_line_of(log);
  return attempt;
}

Attempt run_exporter(const std::string& exporter, const std::string& report, const std::string& output) {
  const auto run = [&](bool with_payloads) {
    std::filesystem::remove(output);
    std::vector<std::string> command{exporter, "export", "--type", "sqlite", "--quiet=true", "--output", output};
    if (with_payloads) command.emplace_back("--include-blobs=true");
    command.push_back(std::filesystem::absolute(report));
    return run_and_wait(std::move(command));
  };
  // NVTX payloads hold NCCL's communicators and sizes. An older nsys refuses the option, by name.
  const Attempt attempt = run(true);
  return attempt.status != 0 && attempt.said.find("include-blobs") != std::string::npos ? run(false) : attempt;
}

/// nsys exits with 0 when the disk fills up, and leaves a part of the database.
bool is_whole_export(const Attempt& attempt, const std::string& output) try {
  return attempt.said.find("Failed to close database") == std::string::npos &&
         source_of(Database(output)) == model::Source::Nsys;
} catch (const model::InputError&) {
  return false;
}

std::string failure_of(const std::string& exporter, const Attempt& attempt, const std::string& output) {
  std::string text = format("{} exited with {}", exporter, WEXITSTATUS(attempt.status));
  if (WIFSIGNALED(attempt.status)) text = format("{} was ended by signal {}", exporter, WTERMSIG(attempt.status));
  if (attempt.status == 0) {
    text = format("{} left no whole export in {}, whose disk may be full", exporter,
                  std::filesystem::path(output).parent_path().parent_path().string());
  }
  return attempt.said.empty() ? text : format("{}, saying \"{}\"", text, attempt.said);
}

}  // namespace

const std::vector<std::string>& installed_exporters() {
  static const std::vector<std::string> exporters = [] {
    std::vector<std::string> programs = places_to_look();
    std::set<std::filesystem::path> seen;
    std::erase_if(programs, [&](const std::string& place) {
      std::error_code ignored;
      return !std::filesystem::is_regular_file(place, ignored) || access(place.c_str(), X_OK) != 0 ||
             !seen.insert(std::filesystem::canonical(place, ignored)).second;
    });
    return programs;
  }();
  return exporters;
}

void require_exporter() {
  if (!installed_exporters().empty()) return;
  const std::string chosen = inherited(kExporterVariable);
  throw model::InputError(chosen.empty()
                              ? format("no nsys was found; put one on PATH, or its path in {}", kExporterVariable)
                              : format("{} is \"{}\", which is not the path of a program", kExporterVariable, chosen));
}

void export_report(const std::string& report, const std::string& output) {
  std::string first_failure;
  for (const std::string& exporter : installed_exporters()) {
    const Attempt attempt = run_exporter(exporter, report, output);
    if (attempt.status == 0 && is_whole_export(attempt, output)) return;
    const std::string failure = failure_of(exporter, attempt, output);
    // Another may do what this one refuses: it may be older than the report, or a toolkit's stub for a missing one.
    if (attempt.status == 0 || WIFSIGNALED(attempt.status)) throw model::InputError(failure);
    if (first_failure.empty()) first_failure = failure;
  }
  throw model::InputError(first_failure);
}

std::string usual_export_of(const std::string& report) {
  return std::filesystem::path(report).replace_extension(".sqlite");
}

std::string export_command(const std::string& report) {
  const std::string path = report.starts_with('-') ? "./" + report : report;
  return format("nsys export --type sqlite --output {} {}", shell_word(usual_export_of(path)), shell_word(path));
}

}  // namespace whywait::import::nsys
