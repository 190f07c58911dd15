#pragma once

#include <string>

/// Recording for `whywait.record()`, in a process that loads the recorder itself. Each block gets a trace of its own.
namespace whywait::injector {

// Each returns trace::kAccepted, and then the trace's path if there is one; or trace::kRefused, and then the reason.

/// Does nothing once it has succeeded.
std::string attach_for_blocks();
/// Empty texts leave the choice to the WHYWAIT_* variables.
std::string begin_block(const std::string& output, const std::string& label);
std::string end_block();

}  // namespace whywait::injector
