#pragma once

#include <cstdint>
#include <string>

/// Recording for `whywait.record()`, in a process that loads the recorder itself. Each block gets a trace of its own.
namespace whywait::injector {

/// Does nothing once it has succeeded. Returns trace::kAccepted, or trace::kRefused and then the reason.
std::string attach_for_blocks();
/// The same, with the trace's path if accepted. Empty texts leave the choice to the WHYWAIT_* variables.
std::string begin_block(std::uint64_t owner, const std::string& output, const std::string& label);
bool is_block_open(std::uint64_t owner);
/// Does nothing unless the open block is this owner's, and this process's.
void end_block(std::uint64_t owner);

}  // namespace whywait::injector
