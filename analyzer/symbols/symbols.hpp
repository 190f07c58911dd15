#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/process.hpp"

namespace whywait::symbols {

/// Resolves the native frames that are still bare addresses, where the recorded binary is on this machine, then fills
/// Process::sites and adds warnings. `sources` names the packages (or directories) that count as the user's own.
/// Different processes may be handled on different threads at once.
void find_sites(model::Process& process, const std::vector<std::string>& sources);

struct Stored {
  std::size_t resolved = 0;  // Addresses that this call gave a name or a line.
  std::vector<std::string> warnings;
};

/// Writes the functions and lines of a recorded trace's addresses into it, so that it can be read without the
/// binaries. What an earlier call stored is kept. Throws InputError, and then leaves the file as it was.
Stored store_lines(const std::string& trace_path);

}  // namespace whywait::symbols
