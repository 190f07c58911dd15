#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whywait::cli {

/// Throws InputError if writing to `path` would destroy a trace or an input. Call it before the work, to fail early.
void check_output_path(const std::string& path, const std::vector<std::string>& inputs = {});

/// Writes to stdout if `path` is empty or "-". An existing file is replaced only once the new one is whole.
void write_output(const std::string& path, std::string_view text);

}  // namespace whywait::cli
