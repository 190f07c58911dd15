#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace whywait::cli {

/// Runs `command` with these variables added, passing signals on to it, and returns its wait status.
/// `started` is given its pid. Throws InputError if it cannot be started.
int run_to_end(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
               const std::function<void(int pid)>& started);

/// The exit code in a wait status. If a signal ended the child, this process dies of it too.
int end_like(int wait_status);

}  // namespace whywait::cli
