#include "injector/store/database.hpp"

#include <sqlite3.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "trace/open.hpp"

namespace whywait::injector {

namespace {

std::atomic<std::uint64_t> statement_count{0};

}  // namespace

std::uint64_t Database::statements_run() { return statement_count; }

Database::Database(const std::string& path) {
  if (trace::open_for_writing(path, &connection_) == SQLITE_OK) return;
  const std::string message = last_error();
  sqlite3_close(connection_);
  throw WriteError(message);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

std::string Database::last_error() const {
  // SQLite calls a quota or a file size limit a "disk I/O error".
  const int cause = errno;
  const bool from_system = sqlite3_errcode(connection_) == SQLITE_IOERR && cause != 0;
  return from_system ? std::generic_category().message(cause) : sqlite3_errmsg(connection_);
}

void Database::execute(const char* script) {
  if (sqlite3_exec(connection_, script, nullptr, nullptr, nullptr) != SQLITE_OK) throw WriteError(last_error());
}

void Database::roll_back() noexcept { sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr); }

sqlite3_stmt* Database::prepared(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr) != SQLITE_OK) {
    throw WriteError(last_error());
  }
  return statement;
}

std::int64_t Database::step(sqlite3_stmt* statement) {
  const int result = sqlite3_step(statement);
  const std::int64_t first = result == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
  const std::string error = result == SQLITE_ROW || result == SQLITE_DONE ? "" : last_error();
  sqlite3_reset(statement);
  ++statement_count;
  if (!error.empty()) throw WriteError(error);
  return first;
}

void Database::bind(sqlite3_stmt* statement, int position, std::int64_t value) {
  if (value == kNull) {
    sqlite3_bind_null(statement, position);
  } else {
    sqlite3_bind_int64(statement, position, value);
  }
}

void Database::bind(sqlite3_stmt* statement, int position, std::optional<std::int64_t> value) {
  bind(statement, position, value.value_or(kNull));
}

void Database::bind(sqlite3_stmt* statement, int position, std::string_view text) {
  sqlite3_bind_text(statement, position, text.empty() ? "" : text.data(), static_cast<int>(text.size()),
                    SQLITE_TRANSIENT);
}

void Database::bind(sqlite3_stmt* statement, int position, std::span<const std::byte> bytes) {
  sqlite3_bind_blob(statement, position, bytes.empty() ? "" : static_cast<const void*>(bytes.data()),
                    static_cast<int>(bytes.size()), SQLITE_TRANSIENT);
}

void Database::run_with_all(const char* sql, const std::int64_t* values, int count) {
  sqlite3_stmt* statement = prepared(sql);
  for (int at = 0; at < count; ++at) bind(statement, at + 1, values[at]);
  step(statement);
}

Table::Table(Database& database, const std::string& name, int columns) : database_(database), columns_(columns) {
  std::string row = "(?";
  for (int column = 1; column < columns; ++column) row += ",?";
  row += ")";
  // OR FAIL spares SQLite a statement journal.
  insert_batch_ = insert_one_ = "INSERT OR FAIL INTO " + name + " VALUES " + row;
  for (int count = 1; count < kBatchRows; ++count) insert_batch_ += "," + row;
  last_row_ = "SELECT max(rowid) FROM " + name;
  erase_ = "DELETE FROM " + name + " WHERE rowid > ? AND rowid <= ?";
}

std::int64_t Table::last_row() {
  flush();
  return database_.run(last_row_.c_str());
}

void Table::flush() {
  const int count = static_cast<int>(pending_.size());
  if (count == columns_ * kBatchRows) {
    database_.run_with_all(insert_batch_.c_str(), pending_.data(), count);
  } else {
    for (int at = 0; at < count; at += columns_) database_.run_with_all(insert_one_.c_str(), &pending_[at], columns_);
  }
  pending_.clear();
}

}  // namespace whywait::injector
