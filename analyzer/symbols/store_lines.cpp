#include <sqlite3.h>

#include <filesystem>
#include <set>

#include "analyzer/model/error.hpp"
#include "analyzer/model/temporary.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/symbols/owners.hpp"
#include "analyzer/symbols/resolver.hpp"
#include "analyzer/symbols/symbols.hpp"
#include "trace/format.hpp"
#include "trace/open.hpp"

namespace whywait::symbols {
namespace {

/// A trace open for one transaction, which closing rolls back unless it was committed.
class TraceEdit {
 public:
  explicit TraceEdit(const std::string& path) : path_(path) {
    sqlite3* database = nullptr;
    const int result = trace::open_for_writing(path, &database);
    database_.reset(database);
    if (result != SQLITE_OK) fail(sqlite3_errmsg(database));
  }

  /// Runs `sql` with `values` as its parameters, and gives each row to `visit`.
  template <typename Visit, typename... Values>
  void query(const char* sql, Visit visit, const Values&... values) {
    Statement& kept = statements_[sql];
    sqlite3_stmt* statement = kept.get();
    if (statement == nullptr) {
      if (sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
        fail(sqlite3_errmsg(database_.get()));
      kept.reset(statement);
    }
    [[maybe_unused]] int parameter = 0;
    (bind(statement, ++parameter, values), ...);
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) visit(statement);
    if (result != SQLITE_DONE) fail(sqlite3_errmsg(database_.get()));
    sqlite3_reset(statement);
  }

  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(
        sql, [](sqlite3_stmt*) {}, values...);
  }

  /// One that fails is rolled back at once, while its journal is still there.
  void commit() {
    if (sqlite3_exec(database_.get(), "COMMIT", nullptr, nullptr, nullptr) == SQLITE_OK) return;
    const std::string reason = sqlite3_errmsg(database_.get());
    sqlite3_exec(database_.get(), "ROLLBACK; SELECT 1 FROM sqlite_master", nullptr, nullptr, nullptr);
    fail(reason);
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw model::InputError(format("cannot store source lines in {}: {}", path_, reason));
  }

 private:
  struct Close {
    void operator()(sqlite3* database) const { sqlite3_close(database); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;

  static void bind(sqlite3_stmt* statement, int parameter, std::int64_t number) {
    sqlite3_bind_int64(statement, parameter, number);
  }
  static void bind(sqlite3_stmt* statement, int parameter, const std::string& text) {
    sqlite3_bind_text(statement, parameter, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
  }

  std::string path_;
  std::unique_ptr<sqlite3, Close> database_;
  std::map<const char*, Statement> statements_;
};

std::string column_text(sqlite3_stmt* row, int column) {
  const unsigned char* text = sqlite3_column_text(row, column);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

/// The modules of a trace, and what tells whether they have changed.
struct Recorded {
  model::Process process;
  std::vector<std::int64_t> module_ids;
  std::map<std::int64_t, model::Index> module_rows;

  std::optional<Address> address_in(sqlite3_stmt* row) const {
    const auto module = module_rows.find(sqlite3_column_int64(row, 0));
    if (module == module_rows.end()) return std::nullopt;
    return Address{module->second, static_cast<std::uint64_t>(sqlite3_column_int64(row, 1))};
  }
};

Recorded read_recorded(TraceEdit& edit) {
  edit.query("SELECT * FROM pragma_application_id, pragma_user_version", [&](sqlite3_stmt* row) {
    if (sqlite3_column_int(row, 0) != trace::kApplicationId) edit.fail("whywait did not record it");
    if (sqlite3_column_int(row, 1) > trace::kVersion) edit.fail("a newer whywait recorded it");
  });
  Recorded recorded;
  model::Process& process = recorded.process;
  edit.query("SELECT value FROM process WHERE key = 'host'",
             [&](sqlite3_stmt* row) { process.identity.host = column_text(row, 0); });
  edit.query("SELECT value FROM process WHERE key = 'origin_ns'",
             [&](sqlite3_stmt* row) { process.origin_ns = sqlite3_column_int64(row, 0); });
  edit.query("SELECT id, path, build_id FROM modules", [&](sqlite3_stmt* row) {
    recorded.module_ids.push_back(sqlite3_column_int64(row, 0));
    recorded.module_rows[recorded.module_ids.back()] = static_cast<model::Index>(process.modules.size());
    process.modules.push_back({column_text(row, 1), column_text(row, 2)});
  });
  return recorded;
}

/// Which jump a function left by depends on the stack and not on the address alone, so these become frames.
void insert_tail_calls(TraceEdit& edit, const Recorded& recorded, Resolver& resolver) {
  struct Row {
    std::int64_t rowid;
    std::int64_t stack;
    std::int64_t depth;
    std::optional<Address> address;
  };
  std::vector<Row> rows;
  edit.query("SELECT module, offset, rowid, stack, depth FROM stack_frames ORDER BY stack, depth",
             [&](sqlite3_stmt* row) {
               rows.push_back({sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4),
                               recorded.address_in(row)});
             });
  std::int64_t inserted = 0;
  for (std::size_t at = 1; at < rows.size(); ++at) {
    const Row& inner = rows[at - 1];
    const Row& row = rows[at];
    if (inner.stack != row.stack) {
      inserted = 0;
    } else if (inner.address && row.address) {
      for (const Address jump : resolver.tail_calls(*inner.address, *row.address)) {
        edit.run("INSERT INTO stack_frames (stack, depth, kind, module, offset) VALUES (?, ?, ?, ?, ?)", row.stack,
                 row.depth + inserted++, static_cast<int>(trace::FrameKind::Native), recorded.module_ids[jump.module],
                 jump.offset);
      }
    }
    if (inserted > 0) edit.run("UPDATE stack_frames SET depth = ? WHERE rowid = ?", row.depth + inserted, row.rowid);
  }
}

/// Those that only samples of the host pass through. No call lacks a line for want of them.
std::set<model::Index> find_only_sampled_modules(TraceEdit& edit, const Recorded& recorded) {
  bool has_samples = false;
  edit.query("SELECT 1 FROM sqlite_master WHERE name = 'samples'", [&](sqlite3_stmt*) { has_samples = true; });
  std::set<model::Index> modules;
  if (!has_samples) return modules;
  edit.query(
      "SELECT module, 0 FROM stack_frames WHERE stack IN (SELECT stack FROM samples) "
      "EXCEPT SELECT module, 0 FROM stack_frames WHERE stack IN (SELECT stack FROM calls)",
      [&](sqlite3_stmt* row) {
        if (const auto address = recorded.address_in(row)) modules.insert(address->module);
      });
  return modules;
}

Stored insert_lines(TraceEdit& edit, const Recorded& recorded, Resolver& resolver) {
  // An address that has only a name is tried again, since its debug file may have turned up.
  std::map<Address, bool> has_name;
  edit.query(
      "SELECT f.module, f.offset, r.depth IS NOT NULL FROM (SELECT DISTINCT module, offset FROM stack_frames) f "
      "LEFT JOIN resolved_lines r ON r.module = f.module AND r.offset = f.offset AND r.depth = 0 "
      "WHERE coalesce(r.file, '') = ''",
      [&](sqlite3_stmt* row) {
        if (const auto address = recorded.address_in(row)) has_name[*address] = sqlite3_column_int(row, 2) != 0;
      });
  Stored stored;
  std::set<model::Index> explained = find_only_sampled_modules(edit, recorded);
  for (const auto& [address, named] : has_name) {
    const std::vector<Location>& locations = resolver.locate(address);
    const std::string& problem = resolver.problem(address.module);
    if (!named && !problem.empty() && explained.insert(address.module).second &&
        owner_of_module(recorded.process.modules[address.module].path) == Owner::User) {
      stored.warnings.push_back(problem);
    }
    if (locations.empty() || (named && locations.front().file.empty())) continue;
    ++stored.resolved;
    int depth = 0;
    for (const auto& [function, file, line] : locations) {
      edit.run(
          "INSERT OR REPLACE INTO resolved_lines (module, offset, depth, function, file, line) VALUES (?, ?, ?, ?, ?, "
          "?)",
          recorded.module_ids[address.module], address.offset, depth++, function, file, line);
    }
  }
  return stored;
}

}  // namespace

Stored store_lines(const std::string& trace_path) {
  if (trace::is_being_recorded(trace_path)) {
    throw model::InputError(format("{} is still being recorded; resolve it when its program has ended", trace_path));
  }
  TraceEdit edit(trace_path);
  Recorded recorded = read_recorded(edit);
  recorded.process.identity.path = trace_path;
  Resolver resolver(recorded.process);
  // The trace then stays as it is until the commit, so the journal of an interrupted run can simply be removed.
  edit.run("PRAGMA cache_spill = OFF");
  const model::Temporary journal(std::filesystem::weakly_canonical(trace_path).string() + "-journal");
  edit.run("BEGIN");
  insert_tail_calls(edit, recorded, resolver);
  Stored stored = insert_lines(edit, recorded, resolver);
  model::Temporary::uninterrupted([&] { edit.commit(); });
  return stored;
}

}  // namespace whywait::symbols
