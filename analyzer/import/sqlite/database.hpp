#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/import/import.hpp"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace whywait::import {

/// One row of a scan, valid until the next.
class Row {
 public:
  explicit Row(sqlite3_value** values) : values_(values) {}

  /// Zero for NULL.
  std::int64_t operator[](int column) const;
  /// Nothing for NULL, or for a value that is not a number.
  std::optional<std::int64_t> maybe(int column) const {
    const std::int64_t value = (*this)[column];
    return value != 0 || is_number(column) ? std::optional(value) : std::nullopt;
  }
  std::string_view text(int column) const;

 private:
  bool is_number(int column) const;

  sqlite3_value** values_;
};

/// A SQLite file, opened so that nothing on disk changes. Errors are model::InputError.
class Database {
 public:
  explicit Database(const std::string& path);

  bool has_table(std::string_view table) const;
  std::int64_t pragma(const char* name) const;

  /// Visits every row of a table; a table that is absent has none. `columns` are separated by spaces, and one that
  /// ends in a question mark reads as NULL if the table lacks it.
  void scan(std::string_view table, std::string_view columns, const std::function<void(const Row&)>& visit);

  /// About how many rows these tables hold. Refuses one that is past the limit.
  std::uint64_t rows(std::initializer_list<const char*> tables) const;
  /// Reports progress as later scans go through these tables.
  void expect(std::initializer_list<const char*> tables, Progress progress);

  /// Looks texts up by id, in a table that may be too large to load.
  std::function<std::optional<std::string>(std::int64_t)> lookup(const std::string& query) const;

 private:
  using Statement = std::shared_ptr<sqlite3_stmt>;

  Statement prepare(const std::string& sql) const;
  bool step(const Statement& statement) const;
  std::int64_t number(const std::string& sql) const;
  std::string select_list(std::string_view table, std::string_view columns) const;
  [[noreturn]] void fail(int code) const;

  std::shared_ptr<sqlite3> handle_;
  Progress progress_;
  std::uint64_t rows_expected_ = 0;
  std::uint64_t rows_read_ = 0;
};

/// Calls `read` on the database as it was at one moment, even if a recorder is writing to it. `read` may be called
/// more than once, and only the last call counts.
void read_database(const std::string& path, const std::function<void(Database&)>& read);

}  // namespace whywait::import
