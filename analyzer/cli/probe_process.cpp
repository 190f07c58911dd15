#include <fcntl.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "analyzer/cli/probe.hpp"
#include "analyzer/cli/surroundings.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "trace/cache.hpp"

namespace whywait::cli {
namespace {

/// Asking CUDA which GPUs these are takes a good part of a second, so an empty file remembers each attempt. Creating it
/// also settles which of several simultaneous runs measures.
bool claim_first_attempt() {
  utsname host = {};
  uname(&host);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string machine = format("{} {}", host.nodename, visible != nullptr ? visible : "all");
  const auto marker = trace::cache_directory() / format("tried-{:x}", std::hash<std::string>()(machine));
  std::filesystem::create_directories(marker.parent_path());
  const int file = open(marker.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (file >= 0) close(file);
  return file >= 0;
}

/// A GPU that others keep busy must not keep the user's program from starting.
void wait_or_kill(pid_t child) {
  constexpr int kStepMicroseconds = 10'000;
  constexpr int kSteps = 2000;
  for (int step = 0; step < kSteps; ++step) {
    if (waitpid(child, nullptr, WNOHANG) != 0) return;
    usleep(kStepMicroseconds);
  }
  kill(child, SIGKILL);
}

}  // namespace

void become_probe(const char* output_format, int device) {
  const std::filesystem::path program = probe_program();
  const std::filesystem::path recorder = recorder_library();
  execl(program.c_str(), program.c_str(), output_format, std::to_string(device).c_str(), recorder.c_str(), nullptr);
  throw model::InputError(format("cannot run {}: {}. It is built where CMake finds a CUDA toolkit.", program.string(),
                                 std::strerror(errno)));
}

void measure_tracer_cost_once() noexcept {
  try {
    const std::filesystem::path program = probe_program();
    const std::filesystem::path recorder = recorder_library();
    if (!std::filesystem::exists(program) || !claim_first_attempt()) return;
    const char* arguments[] = {program.c_str(), "cost", "0", recorder.c_str(), nullptr};
    pid_t child = 0;
    if (posix_spawn(&child, program.c_str(), nullptr, nullptr, const_cast<char**>(arguments), environ) == 0) {
      wait_or_kill(child);
    }
  } catch (const std::exception&) {
    // There is no cache to save the cost in. The report says that it was not measured.
  }
}

}  // namespace whywait::cli
