#include <chrono>
#include <filesystem>

#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/import/trace_format.hpp"
#include "analyzer/model/temporary.hpp"
#include "analyzer/model/text.hpp"

// The recorder takes no locks. It appends to a log, now and then folds the log into the database, and then starts the
// log afresh under a new header. A reader that overlaps one of those folds may see pages of different ages.
namespace whywait::import {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kTimeForCopies{10};

std::string log_header(const std::string& path) {
  constexpr std::size_t kLogHeaderBytes = 32;
  return first_bytes(path + "-wal", kLogHeaderBytes).value_or("");
}

auto file_version(const std::string& path) {
  std::error_code ignored;
  return std::tuple(log_header(path), fs::file_size(path, ignored), fs::last_write_time(path, ignored));
}

/// A copy is sound if the log, copied last, still holds every page that changed while the database was copied.
bool copy_between_folds(const std::string& path, const std::string& copy) {
  const std::string header = log_header(path);
  fs::remove(copy);
  fs::remove(copy + "-wal");
  fs::copy_file(path, copy);
  std::error_code error;
  if (!header.empty()) fs::copy_file(path + "-wal", copy + "-wal", error);
  if (log_header(path) != header) return false;
  if (error) throw fs::filesystem_error("copy", copy, error);
  return !header.empty() || fs::file_size(path) == fs::file_size(copy);
}

void read_a_copy(const std::string& path, const std::function<void(Database&)>& read) {
  const auto scratch = model::Temporary::directory("whywait-");
  const std::string copy = scratch.path() + "/trace";
  const auto deadline = std::chrono::steady_clock::now() + kTimeForCopies;
  while (std::chrono::steady_clock::now() < deadline) {
    if (!copy_between_folds(path, copy)) continue;
    Database database(copy);
    return read(database);
  }
  throw model::InputError(
      "is being written faster than it can be read; let the program finish, or run whywait stop PID");
}

}  // namespace

void read_database(const std::string& path, const std::function<void(Database&)>& read) {
  // The log lies beside the file itself, not beside a link to it.
  const std::string real = fs::canonical(path).string();
  const auto before = file_version(real);
  try {
    Database database(real);
    read(database);
    if (file_version(real) == before) return;
  } catch (const model::InputError&) {
    if (file_version(real) == before) throw;
  }
  try {
    read_a_copy(real, read);
  } catch (const fs::filesystem_error& error) {
    throw model::InputError(
        format("is still being written, and cannot be copied to the temporary directory: {}; set "
               "TMPDIR, or let the program finish",
               error.code().message()));
  }
}

}  // namespace whywait::import
