#include "trace/open.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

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

}  // namespace

int open_for_reading(const std::string& path, sqlite3** database) {
  const bool has_log = access((path + "-wal").c_str(), F_OK) == 0;
  const int result = open_unlocked(file_uri(path) + (has_log ? "" : "?immutable=1"), SQLITE_OPEN_READONLY, database);
  return result != SQLITE_OK ? result : sqlite3_db_config(*database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

int open_for_writing(const std::string& path, sqlite3** database) {
  return open_unlocked(file_uri(path), SQLITE_OPEN_READWRITE, database);
}

bool is_being_recorded(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  const bool locked = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  return locked;
}

}  // namespace whywait::trace
