#include "analyzer/cli/output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "analyzer/import/import.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/json/reader.hpp"

namespace whywait::cli {
namespace {

namespace fs = std::filesystem;

bool write_all(std::FILE* file, std::string_view text) {
  return file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

/// Every source is a database, gzip, or JSON with GPU operations; no report is any of these.
bool holds_a_trace(const std::string& path) {
  char head[16] = {};
  if (std::FILE* file = std::fopen(path.c_str(), "rb")) {
    head[std::fread(head, 1, sizeof head - 1, file)] = '\0';
    std::fclose(file);
  }
  if (std::string_view(head).starts_with("SQLite format 3") || std::string_view(head).starts_with("\x1f\x8b"))
    return true;
  // Nor may these go, which whywait cannot read: Nsight Systems' own file, and a profile that is empty or cut short.
  if (path.ends_with(".nsys-rep") || report::JsonValue::first_key(path) == "schemaVersion") return true;
  try {
    return !import::read_trace(path).empty();
  } catch (const model::InputError&) {
    return false;
  }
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
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);  // A link, a device or a pipe.
  const std::string written = in_place ? path : format("{}.{}.partial", path, getpid());
  std::FILE* file = std::fopen(written.c_str(), in_place ? "w" : "wx");
  bool whole = write_all(file, text);
  if (file != nullptr) whole = std::fclose(file) == 0 && whole;
  if (whole && (in_place || std::rename(written.c_str(), path.c_str()) == 0)) return;
  const std::string cause = std::strerror(errno);
  if (!in_place && file != nullptr) std::remove(written.c_str());
  throw model::InputError(format("cannot write {}: {}", path, cause));
}

}  // namespace whywait::cli
