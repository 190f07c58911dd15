#pragma once

#include <vector>

#include "injector/imports/imports.hpp"

/// Completes the trace however the process ends, without changing how it ends.
namespace whywait::injector {

/// Covers exit, quick_exit, _exit and exec. The last two take effect once the result is applied.
std::vector<imports::Redirect> watch_exits();

/// Covers the signals that ask a process to end, wherever they would kill it outright.
void cover_signals();
void uncover_signals();

/// Keeps them covered. The result hides the recorder's handler from the host, which goes on seeing and setting SIG_DFL.
std::vector<imports::Redirect> watch_signals();

/// Waits until the trace is sealed, or gives up with a line on stderr. With `patience` above 0, returns false instead
/// once nothing has moved for that long. Safe in a signal handler.
bool finish_trace(const char* ending, std::int64_t patience = 0);

/// Gives the next trace a deadline of its own.
void forget_last_ending();

/// Does not return if a fatal signal is only waiting for the trace to be sealed.
void die_of_pending_signal();

}  // namespace whywait::injector
