#include "analyzer/cli/output.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>

#include "analyzer/import/discover.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/temporary.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::cli {
namespace {

namespace fs = std::filesystem;

bool write_all(std::FILE* file, std::string_view text) {
  return file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

/// No report is a database or gzipped.
bool holds_a_trace(const std::string& path) {
  char head[16] = {};
  if (std::FILE* file = std::fopen(path.c_str(), "rb")) {
    head[std::fread(head, 1, sizeof head - 1, file)] = '\0';
    std::fclose(file);
  }
  return std::string_view(head).starts_with("SQLite format 3") || std::string_view(head).starts_with("\x1f\x8b") ||
         import::may_hold_a_profile(path);
}

bool write_file(const std::string& path, const char* mode, std::string_view text) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  const bool whole = write_all(file, text);
  return file != nullptr && std::fclose(file) == 0 && whole;
}

}  // namespace

void check_output_path(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw model::InputError(format("{} is a directory; -o takes a file's name", path));
  if (fs::is_regular_file(path, ignored) && holds_a_trace(path)) {
    throw model::InputError(
        format("{} holds a trace or other data that -o would overwrite; choose another name", path));
  }
  for (const std::string& input : inputs) {
    if (fs::is_regular_file(path, ignored) && fs::equivalent(path, input, ignored))
      throw model::InputError(format("{} is read by this command, and -o would overwrite it", path));
  }
}

void write_output(const std::string& path, std::string_view text) {
  if (path.empty() || path == "-") {
    if (!write_all(stdout, text)) throw model::InputError(format("cannot write the output: {}", std::strerror(errno)));
    return;
  }
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  const auto refusal = [&] { return model::InputError(format("cannot write {}: {}", path, std::strerror(errno))); };
  if (fs::exists(status) && !fs::is_regular_file(status)) {  // A link, a device or a pipe.
    if (!write_file(path, "w", text)) throw refusal();
    return;
  }
  // Tasks on different hosts may have one pid.
  const model::Temporary partial(format("{}.{:08x}.partial", path, std::random_device()()));
  if (!write_file(partial.path(), "wx", text) || std::rename(partial.path().c_str(), path.c_str()) != 0)
    throw refusal();
}

}  // namespace whywait::cli
