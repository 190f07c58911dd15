#pragma once

#include <cstdint>
#include <vector>

#include "injector/stacks/stacks.hpp"
#include "trace/messages.hpp"

/// Times the host's MPI calls by redirecting its import slots, so no MPI symbol is exported or linked.
namespace whywait::mpi {

/// Only the outermost of nested MPI calls is kept. Tests that follow each other at once are one call, or one
/// for each take_news() that falls among them.
struct Call {
  const char* name = nullptr;  // "MPI_Sendrecv"; lives forever, and equal names have equal pointers.
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t thread = 0;  // As gettid() gives it.
  stacks::StackId stack = stacks::kNoStack;
  bool not_ready = false;  // A test that found nothing done.
};

struct Message {
  std::uint64_t begun = 0, done = 0;  // The start of the call that began it, and the end of the one that completed it.
  std::uint32_t thread = 0, done_thread = 0;
  trace::Message identity;
};

struct News {
  std::vector<Call> calls;
  std::vector<Message> messages;
  std::uint64_t dropped = 0;  // Calls that found the queue full.
};

using Clock = std::uint64_t (*)();

/// Hooks the modules loaded so far, if one of them is an MPI library. Starts no thread. In a forked child the hooks
/// only pass calls on.
void start(Clock now) noexcept;

/// Hooks modules loaded since the last look; nearly free if there are none. It may wait for a dlopen in progress, so
/// call it regularly from a background thread, and not on the way out of the process.
void hook_new_modules() noexcept;

/// The calls that have returned since the last call of this.
News take_news();

}  // namespace whywait::mpi
