#pragma once

#include <string>

struct sqlite3;

namespace whywait::trace {

/// Opens a database without changing it or taking a lock. A trace that was cut short, or is still being written,
/// has its latest rows in a log beside it (PATH-wal), which is read too.
/// Returns SQLite's result code; as with sqlite3_open, `*database` must be closed either way.
int open_for_reading(const std::string& path, sqlite3** database);

/// Opens an existing database for writing, without the file locks that network file systems may lack.
int open_for_writing(const std::string& path, sqlite3** database);

struct Glance {
  std::string invocation;  // Empty if the file is no trace.
  bool has_operations = false;
};
Glance glance_at(const std::string& path);

/// Whether another process is recording into this file. Without locks, a paused one on another host goes unseen.
bool is_being_recorded(const std::string& path);

}  // namespace whywait::trace
