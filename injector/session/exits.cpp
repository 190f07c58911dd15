#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "injector/cupti/calls.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/host/log.hpp"
#include "injector/sampler/sampler.hpp"
#include "injector/session/endings.hpp"
#include "injector/session/session.hpp"

namespace whywait::injector {
namespace {

constexpr std::int64_t kStallDeadline = 3 * kSecond;

// Shared by all attempts, so that retrying does not put the deadline off.
std::atomic<std::uint64_t> seen_progress{0};
std::atomic<std::int64_t> seen_progress_at{0};
std::atomic<bool> gave_up{false};

void finish_before(const char* ending) {
  if (!is_recording_process()) return;
  const int saved = errno;
  finish_trace(ending);
  die_of_pending_signal();
  errno = saved;
}

thread_local bool runs_exit_handlers = false;

bool uses_gpu(const Api& api) {
  const auto named = [&](const char* part) { return api.name.find(part) != std::string::npos; };
  return named("Launch") || named("Memcpy") || named("Memset") || named("Synchronize");
}

/// Until then the trace says that it is finished, which a crash would make untrue.
void resume_recording() {
  const sampler::Blindfold unsampled;
  seen_progress_at = 0;
  immortal<Session>().resume();
  const std::int64_t deadline = steady_now() + kStallDeadline;
  while (!gave_up && immortal<Session>().is_sealed() && steady_now() < deadline) nap(kMillisecond / 2);
}

/// Handlers that were registered before CUDA started run after this one. If one of them uses the GPU, this is
/// registered again, and so runs right after it. Other threads are simply cut off by the exit.
void finish_at_exit() {
  if (!is_recording_process()) return;
  finish_before("exit");
  runs_exit_handlers = !gave_up;
  run_after_each_call([](const Api& api, int result) {
    if (result == 0 && uses_gpu(api) && std::exchange(runs_exit_handlers, false) && std::atexit(finish_at_exit) == 0)
      resume_recording();
  });
}

[[noreturn]] void exit_now(int status) {
  finish_before("_exit");
  _exit(status);
}

template <auto Exec, typename... Arguments>
int exec_after_finishing(Arguments... arguments) {
  finish_before("exec");
  const int result = Exec(arguments...);
  if (const int saved = errno; is_recording_process()) {
    resume_recording();
    errno = saved;
  }
  return result;
}

enum class ExecList : std::uint8_t { Plain, Searching, WithEnvironment };

/// May run in the child of vfork, so it cannot allocate.
template <ExecList Form>
int exec_list(const char* file, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(rest, const char*)) ++count;
  char* const* environment = Form == ExecList::WithEnvironment ? va_arg(rest, char* const*) : environ;
  va_end(rest);
  auto** words = static_cast<char**>(__builtin_alloca(count * sizeof(char*)));
  va_start(rest, first);
  for (std::size_t at = 0; at < count; ++at) words[at] = at == 0 ? const_cast<char*>(first) : va_arg(rest, char*);
  va_end(rest);
  return Form == ExecList::Searching ? exec_after_finishing<execvpe>(file, words, environment)
                                     : exec_after_finishing<execve>(file, words, environment);
}

}  // namespace

bool finish_trace(const char* ending, std::int64_t patience) {
  const sampler::Blindfold unsampled;
  Session& session = immortal<Session>();
  session.request_finish(ending);
  const std::int64_t began = steady_now();
  while (!session.is_finished()) {
    const std::int64_t time = steady_now();
    const std::uint64_t progress = session.progress();
    if (seen_progress.exchange(progress) != progress || seen_progress_at == 0) seen_progress_at = time;
    if (time - seen_progress_at > kStallDeadline) {
      if (!gave_up.exchange(true)) {
        write_to_stderr(
            "whywait: The end of the run is missing from the trace: the disk or CUPTI did not answer for 3 s. "
            "If the disk is slow, set WHYWAIT_OUTPUT to a local one.\n");
      }
      break;
    }
    if (patience > 0 && time - std::max(began, seen_progress_at.load()) > patience) return false;
    nap(kMillisecond / 2);
  }
  return true;
}

void forget_last_ending() {
  seen_progress_at = 0;
  gave_up = false;
}

std::vector<imports::Redirect> watch_exits() {
  std::atexit(finish_at_exit);
  std::at_quick_exit([] { finish_before("quick_exit"); });
  using Words = char* const*;
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  return {
      {"_exit", address(exit_now)},
      {"_Exit", address(exit_now)},
      {"execv", address(exec_after_finishing<execv, const char*, Words>)},
      {"execvp", address(exec_after_finishing<execvp, const char*, Words>)},
      {"execve", address(exec_after_finishing<execve, const char*, Words, Words>)},
      {"execvpe", address(exec_after_finishing<execvpe, const char*, Words, Words>)},
      {"fexecve", address(exec_after_finishing<fexecve, int, Words, Words>)},
      {"execl", address(exec_list<ExecList::Plain>)},
      {"execlp", address(exec_list<ExecList::Searching>)},
      {"execle", address(exec_list<ExecList::WithEnvironment>)},
  };
}

}  // namespace whywait::injector
