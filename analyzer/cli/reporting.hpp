#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace whywait::cli {

/// What every command that reads traces is told.
struct ReadOptions {
  std::vector<std::string> traces;
  std::string range;
  std::vector<std::string> sources;
};

/// The report in `format`, styled for `stream` (null for a file). Throws InputError.
std::string make_report(const ReadOptions& options, const std::string& format, std::FILE* stream);

/// The chain behind the worst wait of `what`, as text. Throws InputError.
std::string make_explanation(const ReadOptions& options, const std::string& what, std::FILE* stream);

}  // namespace whywait::cli
