#pragma once

#include <string_view>

/// One line on the host's stderr for each message.
namespace whywait::injector {

void warn(std::string_view message) noexcept;

/// Shown only with WHYWAIT_DEBUG=1.
void debug(std::string_view message) noexcept;

/// As warn(), but safe in a signal handler. `line` is written as it is.
void write_to_stderr(std::string_view line) noexcept;

}  // namespace whywait::injector
