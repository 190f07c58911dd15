#include "tests/stacks/programs/guest.hpp"

#include <algorithm>
#include <atomic>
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

std::atomic<std::uint64_t> held_time{0};

std::uint64_t now() {
  return held_time != 0 ? ++held_time : std::chrono::steady_clock::now().time_since_epoch().count();
}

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

const char* guest_mpi_messages() {
  constexpr const char* kPatterns[] = {"none",      "allreduce", "allgather", "reducescatter", "alltoall", "barrier",
                                       "broadcast", "scatter",   "reduce",    "gather",        "send",     "receive"};
  const mpi::News news = mpi::take_news();
  const auto known = [](std::int64_t number) { return number < 0 ? " -" : " " + std::to_string(number); };
  const auto call_with = [&](std::uint64_t mpi::Call::*edge, std::uint64_t time) {
    const auto call = std::ranges::find(news.calls, time, edge);
    return std::string(" ") + (call != news.calls.end() ? call->name : "?");
  };
  answer.clear();
  for (const mpi::Message& message : news.messages) {
    const trace::Message& is = message.identity;
    answer += kPatterns[static_cast<int>(is.pattern)] + (" " + std::to_string(is.communicator)) + known(is.rank) + "/" +
              std::to_string(is.ranks) + known(is.peer) + known(is.tag) + known(is.sequence) + known(is.bytes) +
              call_with(&mpi::Call::start, message.begun) + call_with(&mpi::Call::end, message.done) + "\n";
  }
  return answer.c_str();
}

void guest_pass_time(unsigned nanoseconds) { held_time = now() + nanoseconds; }
