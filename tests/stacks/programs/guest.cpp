#include "tests/stacks/programs/guest.hpp"

#include <chrono>
#include <map>
#include <mutex>

#include "injector/mpi/mpi.hpp"

namespace {

using namespace whywait;

struct Seen {
  std::mutex mutex;
  std::map<stacks::ModuleId, std::string> modules;
  std::map<stacks::StackId, std::string> stacks;
  std::string warnings;
} seen;

thread_local std::string answer;

std::uint64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

std::unique_lock<std::mutex> catch_up() {
  std::unique_lock lock(seen.mutex);
  const stacks::News news = stacks::take_news();
  for (const auto& module : news.modules) seen.modules[module.id] = "[" + module.build_id + "] " + module.path;
  for (const auto& warning : news.warnings) seen.warnings += warning + "\n";
  for (const auto& stack : news.stacks) {
    for (const auto& frame : stack.frames) {
      seen.stacks[stack.id] += frame.module != 0
                                   ? "N " + std::to_string(frame.offset) + " " + seen.modules.at(frame.module) + "\n"
                                   : "P " + std::to_string(frame.line) + " " + frame.function + " " + frame.file + "\n";
    }
  }
  return lock;
}

}  // namespace

void guest_start() {
  stacks::start();
  mpi::start(now);
}

unsigned guest_capture() { return stacks::capture(); }
unsigned guest_sample(const void* kernel, const void* stream) { return stacks::sample_launch(kernel, stream); }

const char* guest_frames(unsigned stack) {
  const auto lock = catch_up();
  return (answer = seen.stacks[stack]).c_str();
}

const char* guest_warnings() {
  const auto lock = catch_up();
  return (answer = seen.warnings).c_str();
}

void guest_tick() {
  mpi::hook_new_modules();
  catch_up();
}

const char* guest_mpi_calls() {
  answer.clear();
  for (const mpi::Call& call : mpi::take_news().calls) {
    answer +=
        std::string(call.name) + " " + std::to_string(call.end - call.start) + " " + std::to_string(call.stack) + "\n";
  }
  return answer.c_str();
}
