#pragma once

#include <memory>
#include <string>

#include "injector/host/identity.hpp"
#include "injector/store/database.hpp"

namespace whywait::injector {

/// A new trace on disk, valid whenever the process dies. While it is open, commits go through a log beside it;
/// sealed, it is one file. Everything throws WriteError.
class TraceFile {
 public:
  TraceFile(const std::string& directory, const Identity& identity);
  ~TraceFile();

  const std::string& path() const { return path_; }
  Database& database() { return *database_; }

  /// A transaction is always open, unless the file is sealed.
  void commit();
  /// Includes what is not yet committed.
  std::uint64_t bytes();
  void seal(const char* ending);
  void unseal();
  /// After a failure: drops what is not committed, and tries to leave the reason in the file.
  void abandon(std::int64_t time, const std::string& message) noexcept;

  /// What the host did to it.
  bool was_closed() const;
  bool was_removed() const;

 private:
  std::string reserve_name(const std::string& stem);
  /// Returns an errno, or 0.
  int reserve_log(std::uint64_t commit_bytes);

  std::string path_;
  std::unique_ptr<Database> database_;
  int lock_ = -1;
  std::uint64_t committed_bytes_ = 0;
};

}  // namespace whywait::injector
