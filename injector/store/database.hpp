#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace whywait::injector {

struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An integer that is stored as NULL.
inline constexpr std::int64_t kNull = std::numeric_limits<std::int64_t>::min();

inline std::int64_t null_if_zero(std::uint64_t value) { return value == 0 ? kNull : static_cast<std::int64_t>(value); }

/// A connection with its prepared statements. Everything throws WriteError.
class Database {
 public:
  explicit Database(const std::string& path);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void execute(const char* script);
  /// `sql` must live as long as the connection. Returns the first column of the first row, if there is one.
  template <typename... Values>
  std::int64_t run(const char* sql, const Values&... values) {
    sqlite3_stmt* statement = prepared(sql);
    [[maybe_unused]] int position = 0;
    (bind(statement, ++position, values), ...);
    return step(statement);
  }
  void run_with_all(const char* sql, const std::int64_t* values, int count);
  void roll_back() noexcept;

  /// By all connections. It shows other threads that the disk still answers.
  static std::uint64_t statements_run();

 private:
  sqlite3_stmt* prepared(const char* sql);
  std::int64_t step(sqlite3_stmt* statement);
  static void bind(sqlite3_stmt* statement, int position, std::int64_t value);
  static void bind(sqlite3_stmt* statement, int position, std::optional<std::int64_t> value);
  static void bind(sqlite3_stmt* statement, int position, std::string_view text);
  static void bind(sqlite3_stmt* statement, int position, std::span<const std::byte> bytes);
  template <typename Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
  static void bind(sqlite3_stmt* statement, int position, Number value) {
    bind(statement, position, static_cast<std::int64_t>(value));
  }
  std::string last_error() const;

  sqlite3* connection_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

/// A table of integers that grows by many rows at a time, which is several times faster than one by one.
class Table {
 public:
  Table(Database& database, const std::string& name, int columns);

  template <typename... Values>
  void add(Values... values) {
    (pending_.push_back(static_cast<std::int64_t>(values)), ...);
    ++rows_;
    if (pending_.size() == static_cast<std::size_t>(columns_) * kBatchRows) flush();
  }
  void flush();
  std::int64_t rows() const { return rows_; }
  /// Flushes, and returns the highest rowid.
  std::int64_t last_row();
  void erase(std::int64_t after, std::int64_t last) { database_.run(erase_.c_str(), after, last); }

 private:
  static constexpr int kBatchRows = 64;

  Database& database_;
  int columns_;
  std::string insert_one_;
  std::string insert_batch_;
  std::string last_row_;
  std::string erase_;
  std::vector<std::int64_t> pending_;
  std::int64_t rows_ = 0;
};

}  // namespace whywait::injector
