#include "analyzer/import/sqlite/database.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/import/limits.hpp"
#include "analyzer/model/text.hpp"
#include "trace/open.hpp"

namespace whywait::import {

Database::Database(const std::string& path) : path_(path) {
  sqlite3* handle = nullptr;
  const int code = trace::open_for_reading(path, &handle);
  handle_.reset(handle, sqlite3_close_v2);
  if (code != SQLITE_OK) fail(code);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, limits::kValueBytes);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  step(prepare("PRAGMA cell_size_check = ON"));
  // SQLite misses a cut within the last page, and reads zeros there. A log may hold pages that the file lacks.
  const auto expected = static_cast<std::uint64_t>(pragma("page_count") * pragma("page_size"));
  has_log_ = std::filesystem::exists(path + "-wal");
  if (!has_log_ && std::filesystem::file_size(path) < expected) fail(SQLITE_CORRUPT);
}

void Database::fail(int code) const {
  switch (code & 0xff) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: throw model::InputError("is a damaged or truncated SQLite database; copy or export it again");
    case SQLITE_TOOBIG:
      throw model::InputError(format("holds a value above the limit of {}", bytes_text(limits::kValueBytes)));
    case SQLITE_NOMEM: throw std::bad_alloc();
    default: throw model::InputError(format("cannot be read by SQLite: {}", sqlite3_errmsg(handle_.get())));
  }
}

Database::Statement Database::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (const int code = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr)) fail(code);
  return {statement, sqlite3_finalize};
}

bool Database::step(const Statement& statement) const {
  const int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(code);
  return code == SQLITE_ROW;
}

std::int64_t Database::number(const std::string& sql) const {
  const Statement statement = prepare(sql);
  return step(statement) ? sqlite3_column_int64(statement.get(), 0) : 0;
}

bool Database::has_table(std::string_view table) const {
  // Views and virtual tables have no root page. They could run any query, for any length of time.
  return number(format("SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name = '{}'", table)) !=
         0;
}

std::int64_t Database::pragma(const char* name) const { return number(format("PRAGMA {}", name)); }

std::uint64_t Database::plausible_rows() const {
  constexpr std::int64_t kSmallestRow = 8;
  return std::min<std::uint64_t>(limits::kRecords, pragma("page_count") * pragma("page_size") / kSmallestRow);
}

std::uint64_t Database::rows(std::initializer_list<const char*> tables) const {
  // Counting reads the whole table, so the last row's number stands in unless it looks too large.
  const std::uint64_t plausible = plausible_rows();
  std::uint64_t total = 0;
  for (const char* table : tables) {
    if (!has_table(table)) continue;
    auto count = static_cast<std::uint64_t>(number(format("SELECT max(rowid) FROM {}", table)));
    if (count > plausible) count = number(format("SELECT count(*) FROM {}", table));
    if (count > limits::kRecords) {
      throw model::InputError(format("has more than the limit of {} in {}; trace a shorter stretch",
                                     count_text(limits::kRecords, "row"), table));
    }
    total += count;
  }
  return total;
}

void Database::expect(std::initializer_list<const char*> tables, Progress progress) {
  progress_ = std::move(progress);
  rows_read_ = 0;
  rows_expected_ = rows(tables);
}

std::function<std::optional<std::string>(std::int64_t)> Database::lookup(const std::string& query) const {
  return [this, statement = prepare(query)](std::int64_t id) {
    sqlite3_bind_int64(statement.get(), 1, id);
    std::optional<std::string> text;
    if (step(statement)) text = value_text(sqlite3_column_value(statement.get(), 0));
    sqlite3_reset(statement.get());
    return text;
  };
}

}  // namespace whywait::import
