#pragma once

namespace whywait::cli {

enum class Switch : bool { Stop, Start };

/// Starts or stops recording in `pid` and its descendants, and prints a line for each. Returns the exit code.
/// Throws InputError if none of them is armed.
int switch_recording(int pid, Switch direction);

}  // namespace whywait::cli
