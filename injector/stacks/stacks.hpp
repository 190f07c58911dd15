#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

/// The call stacks of the host's threads, native and Python, interned.
namespace whywait::stacks {

/// Stacks and modules are numbered densely from 1.
using StackId = std::uint32_t;
using ModuleId = std::uint32_t;
inline constexpr StackId kNoStack = 0;

struct Module {
  ModuleId id = 0;
  std::string path;
  std::string build_id;  // Hexadecimal; empty if it has none.
};

/// A native frame has a module and an offset. A Python frame has module 0, and the rest.
struct Frame {
  ModuleId module = 0;
  std::uint64_t offset = 0;  // Of the return address, from the module's load bias.
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

struct Stack {
  StackId id = kNoStack;
  std::vector<Frame> frames;  // Innermost first.
};

struct News {
  std::vector<Module> modules;
  std::vector<Stack> stacks;
  std::vector<std::string> warnings;  // Whole sentences, each given once.
};

/// Turns capturing on. Starts no thread. In a forked child it is off again.
void start() noexcept;

/// For an interpreter that is loaded after start(). It asks the loader, so call it from one background thread.
void look_for_python();

/// The calling thread's stack, or kNoStack. Cheap for a stack that this thread has had before.
StackId capture() noexcept;

/// As capture(), but backs off to kNoStack while all of this thread's launches of `kernel` on `stream` have one stack.
StackId sample_launch(const void* kernel, const void* stream) noexcept;
/// For a new trace, which has no earlier launch to take a stack from.
void stop_backing_off();

/// The innermost return addresses, then zeros. It can be taken before start(), in microseconds, and interned later.
using EarlyStack = std::array<std::uintptr_t, 16>;
EarlyStack capture_early();
StackId intern(const EarlyStack& stack);

/// A new id for a stack that was seen from another thread, or kNoStack. These never use up the room for calls' stacks.
StackId add_sampled(std::vector<Frame> frames);
StackId add_sampled(std::uintptr_t program_counter);
/// Changes after a module has been unloaded, when an address may come to mean something else.
std::uint64_t generation();

/// What was interned since the last call. It covers every id returned before this call began.
News take_news();

}  // namespace whywait::stacks
