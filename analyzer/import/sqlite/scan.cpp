// SQLite takes three times as long to decode a row as a reader takes to use it. So two threads, each with a connection
// of its own, fetch a large table's batches in turn, and visit them in the table's order.
#include <sqlite3.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>

#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::import {
namespace {

constexpr std::int64_t kBatchRows = 1 << 12;  // They stay in a core's cache until they are visited.
constexpr std::uint64_t kRowsBetweenReports = 1 << 16;

std::string scan_query(std::string_view table, const Selection& selection) {
  std::string list;
  for (const Selection::Column& column : selection.present)
    list += format("{}[{}]", list.empty() ? "" : ", ", column.name);
  // Rows come as the arguments of an aggregate, which takes a third less time than stepping through them.
  return format("SELECT take_row({}) FROM {} NOT INDEXED", list, table);
}

/// Lets threads use their batches one at a time, in order, until one fails.
class Turns {
 public:
  /// Returns false, without calling `use`, once an earlier batch has failed.
  bool take(std::int64_t batch, const std::function<void()>& use) {
    std::unique_lock lock(mutex_);
    passed_.wait(lock, [&] { return next_ == batch || failure_; });
    try {
      if (!failure_) use();
    } catch (...) {
      failure_ = std::current_exception();
    }
    ++next_;
    passed_.notify_all();
    return !failure_;
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable passed_;
  std::int64_t next_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

/// Runs a scan's query, and keeps its rows.
class Database::Fetcher {
 public:
  /// `overflow` is called when a row comes and a batch is there already. It makes room, or throws.
  Fetcher(const Database& database, const std::string& query, const Selection& selection,
          std::function<void(Rows&)> overflow)
      : database_(database), rows_(selection), overflow_(std::move(overflow)) {
    const int created = sqlite3_create_function(database.handle_.get(), "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                                this, nullptr, take_row, [](sqlite3_context*) {});
    if (created != SQLITE_OK) database.fail(created);
    statement_ = database.prepare(query);
  }
  Fetcher(const Fetcher&) = delete;

  const Rows& fetch(std::initializer_list<std::int64_t> parameters) {
    rows_.clear();
    sqlite3_reset(statement_.get());
    int place = 0;
    for (const std::int64_t parameter : parameters) sqlite3_bind_int64(statement_.get(), ++place, parameter);
    const int code = sqlite3_step(statement_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (code != SQLITE_ROW) database_.fail(code);
    return rows_;
  }

 private:
  static void take_row(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    Fetcher& self = *static_cast<Fetcher*>(sqlite3_user_data(context));
    try {
      if (self.rows_.size() == kBatchRows) self.overflow_(self.rows_);
      self.rows_.add(values);
    } catch (...) {
      self.failure_ = std::current_exception();
      sqlite3_result_error(context, "stopped", -1);
    }
  }

  const Database& database_;
  Rows rows_;
  std::function<void(Rows&)> overflow_;
  Statement statement_;
  std::exception_ptr failure_;
};

Selection Database::select(std::string_view table, std::string_view columns) const {
  struct Declared {
    int position = 0;
    bool integer = false;
  };
  std::map<std::string, Declared, std::less<>> declared;
  for (const Statement info = prepare(format("PRAGMA table_info({})", table)); step(info);) {
    const auto text = [&](int column) { return value_text(sqlite3_column_value(info.get(), column)); };
    declared.emplace(text(1), Declared{sqlite3_column_int(info.get(), 0), text(2).starts_with("INT")});
  }
  Selection selection;
  for (std::size_t start = 0; start < columns.size(); ++selection.places) {
    const std::size_t end = std::min(columns.find(' ', start), columns.size());
    std::string_view column = columns.substr(start, end - start);
    const bool optional = column.ends_with('?');
    column.remove_suffix(optional ? 1 : 0);
    if (const auto found = declared.find(column); found != declared.end()) {
      selection.present.push_back({found->first, selection.places, !found->second.integer});
    } else if (!optional) {
      throw model::InputError(format("has no column {} in its table {}", column, table));
    }
    start = end + 1;
  }
  // Asked for the last column first, SQLite parses a row's header in one go.
  std::ranges::sort(selection.present, std::greater(),
                    [&](const Selection::Column& column) { return declared[column.name].position; });
  return selection;
}

std::optional<Database::RowIds> Database::ids_to_share(std::string_view table) const {
  // A second connection could find more in a log that is still growing.
  if (has_log_) return std::nullopt;
  if (number(format("SELECT 1 FROM pragma_table_xinfo('{}') WHERE lower(name) = 'rowid'", table)) != 0 ||
      sqlite3_table_column_metadata(handle_.get(), "main", std::string(table).c_str(), "rowid", nullptr, nullptr,
                                    nullptr, nullptr, nullptr) != SQLITE_OK)
    return std::nullopt;
  const std::int64_t first = number(format("SELECT min(rowid) FROM {}", table));
  const std::int64_t last = number(format("SELECT max(rowid) FROM {}", table));
  // Ids with wide gaps would make mostly empty batches.
  const bool dense = first >= 0 && last >= first && static_cast<std::uint64_t>(last) <= plausible_rows();
  if (!dense || static_cast<std::size_t>(last - first) < model::kRecordsForTwoThreads) return std::nullopt;
  return RowIds{first, last};
}

void Database::scan_in_turns(const std::string& query, const Selection& selection, RowIds ids,
                             const std::function<void(const Rows&)>& visit) const {
  const std::int64_t batches = (ids.last - ids.first) / kBatchRows + 1;
  std::atomic<std::int64_t> next = 0;
  Turns turns;
  const auto serve = [&] {
    if (next >= batches) return;
    // This one's own connection stays free for what `visit` looks up.
    const Database own(path_);
    Fetcher fetcher(own, query + " WHERE rowid BETWEEN ? AND ?", selection, [&](Rows&) { own.fail(SQLITE_CORRUPT); });
    for (std::int64_t batch = next++; batch < batches; batch = next++) {
      const std::int64_t first = ids.first + batch * kBatchRows;
      const Rows* rows = nullptr;
      std::exception_ptr failure;
      try {
        rows = &fetcher.fetch({first, first + kBatchRows - 1});
      } catch (...) {
        failure = std::current_exception();
      }
      if (!turns.take(batch, [&] { rows != nullptr ? visit(*rows) : std::rethrow_exception(failure); })) return;
    }
  };
  model::side_by_side(ids.last - ids.first, {serve, serve});
  turns.rethrow();
}

void Database::scan(std::string_view table, std::string_view columns, const std::function<void(const Row&)>& visit) {
  if (!has_table(table)) return;
  const Selection selection = select(table, columns);
  const auto visit_all = [&](const Rows& rows) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      visit(rows[at]);
      ++rows_read_;
      if (rows_read_ % kRowsBetweenReports == 0 && progress_ && rows_read_ <= rows_expected_)
        progress_(static_cast<double>(rows_read_) / static_cast<double>(rows_expected_));
    }
  };
  const std::string query = scan_query(table, selection);
  if (const auto ids = ids_to_share(table)) return scan_in_turns(query, selection, *ids, visit_all);
  Fetcher fetcher(*this, query, selection, [&](Rows& rows) {
    visit_all(rows);
    rows.clear();
  });
  visit_all(fetcher.fetch({}));
}

}  // namespace whywait::import
