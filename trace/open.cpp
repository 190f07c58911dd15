#include "trace/open.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <filesystem>
#include <map>

#include "trace/processes.hpp"

namespace whywait::trace {
namespace {

std::string file_uri(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "file:";
  for (const char letter : path) {
    switch (letter) {
      case '%': uri += "%25"; break;
      case '?': uri += "%3f"; break;
      case '#': uri += "%23"; break;
      default: uri += letter;
    }
  }
  return uri;
}

int open_unlocked(const std::string& uri, int flags, sqlite3** database) {
  const int result = sqlite3_open_v2(uri.c_str(), database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, "unix-none");
  // In this mode SQLite indexes the log in its own memory, and needs no shared-memory file.
  return result != SQLITE_OK ? result
                             : sqlite3_exec(*database, "PRAGMA locking_mode = EXCLUSIVE", nullptr, nullptr, nullptr);
}

bool is_locked(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  const bool locked = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  return locked;
}

bool has_open(const std::string& pid, const std::string& path) {
  std::error_code error;
  for (std::filesystem::directory_iterator file("/proc/" + pid + "/fd", error), end; file != end;
       file.increment(error)) {
    if (std::filesystem::equivalent(file->path(), path, error)) return true;
  }
  return false;
}

/// The rows of the table `process`; none if they cannot be read.
std::map<std::string, std::string> process_facts(const std::string& path) {
  std::map<std::string, std::string> facts;
  const auto take = [](void* into, int, char** row, char**) {
    if (row[0] != nullptr && row[1] != nullptr) static_cast<decltype(facts)*>(into)->emplace(row[0], row[1]);
    return 0;
  };
  sqlite3* database = nullptr;
  if (open_for_reading(path, &database) == SQLITE_OK) {
    sqlite3_exec(database, "SELECT key, value FROM process LIMIT 1000", take, &facts, nullptr);
  }
  sqlite3_close(database);
  return facts;
}

/// For file systems whose locks are missing, or hold on one host only.
bool has_live_recorder(const std::string& path) {
  constexpr double kLongestQuietSeconds = 10;  // A recorder commits twice a second unless it is paused.
  auto facts = process_facts(path);
  if (facts["state"] != "recording") return false;
  if (facts["host"] == host_name()) return has_open(facts["pid"], path);
  const double last_write = (std::atof(facts["origin_ns"].c_str()) + std::atof(facts["last_write_ns"].c_str())) / 1e9;
  return std::abs(static_cast<double>(std::time(nullptr)) - last_write) < kLongestQuietSeconds;
}

}  // namespace

int open_for_reading(const std::string& path, sqlite3** database) {
  const bool has_log = access((path + "-wal").c_str(), F_OK) == 0;
  const int result = open_unlocked(file_uri(path) + (has_log ? "" : "?immutable=1"), SQLITE_OPEN_READONLY, database);
  return result != SQLITE_OK ? result : sqlite3_db_config(*database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

int open_for_writing(const std::string& path, sqlite3** database) {
  return open_unlocked(file_uri(path), SQLITE_OPEN_READWRITE, database);
}

Glance glance_at(const std::string& path) {
  Glance glance;
  sqlite3* database = nullptr;
  const auto take = [](void* into, int, char** row, char**) {
    *static_cast<Glance*>(into) = {row[0] == nullptr ? "" : row[0], row[1][0] == '1'};
    return 0;
  };
  if (open_for_reading(path, &database) == SQLITE_OK) {
    sqlite3_exec(database,
                 "SELECT value, EXISTS (SELECT 1 FROM kernels) OR EXISTS (SELECT 1 FROM copies) OR "
                 "EXISTS (SELECT 1 FROM memsets) FROM process WHERE key = 'invocation'",
                 take, &glance, nullptr);
  }
  sqlite3_close(database);
  return glance;
}

bool is_being_recorded(const std::string& path) { return is_locked(path) || has_live_recorder(path); }

}  // namespace whywait::trace
