#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/import/import.hpp"
#include "analyzer/import/sqlite/rows.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace whywait::import {

/// A SQLite file, opened so that nothing on disk changes. Errors are model::InputError.
class Database {
 public:
  explicit Database(const std::string& path);

  bool has_table(std::string_view table) const;
  std::int64_t pragma(const char* name) const;

  /// Visits every row of a table; a table that is absent has none. `columns` are separated by spaces, and one that
  /// ends in a question mark reads as NULL if the table lacks it. Rows come in order and one at a time, but perhaps on
  /// another thread.
  void scan(std::string_view table, std::string_view columns, const std::function<void(const Row&)>& visit);

  /// About how many rows these tables hold. Refuses one that is past the limit.
  std::uint64_t rows(std::initializer_list<const char*> tables) const;
  /// Reports progress as later scans go through these tables.
  void expect(std::initializer_list<const char*> tables, Progress progress);

  /// Looks texts up by id, in a table that may be too large to load.
  std::function<std::optional<std::string>(std::int64_t)> lookup(const std::string& query) const;

 private:
  using Statement = std::shared_ptr<sqlite3_stmt>;
  class Fetcher;
  struct RowIds {
    std::int64_t first, last;
  };

  Statement prepare(const std::string& sql) const;
  bool step(const Statement& statement) const;
  std::int64_t number(const std::string& sql) const;
  /// More than the file has room for are not.
  std::uint64_t plausible_rows() const;
  Selection select(std::string_view table, std::string_view columns) const;
  /// Nothing unless two threads can share the table's rows, and it has enough of them.
  std::optional<RowIds> ids_to_share(std::string_view table) const;
  void scan_in_turns(const std::string& query, const Selection& selection, RowIds ids,
                     const std::function<void(const Rows&)>& visit) const;
  [[noreturn]] void fail(int code) const;

  std::string path_;
  bool has_log_ = false;
  std::shared_ptr<sqlite3> handle_;
  Progress progress_;
  std::uint64_t rows_expected_ = 0;
  std::uint64_t rows_read_ = 0;
};

/// Calls `read` on the database as it was at one moment, even if a recorder is writing to it. `read` may be called
/// more than once, and only the last call counts.
void read_database(const std::string& path, const std::function<void(Database&)>& read);

}  // namespace whywait::import
