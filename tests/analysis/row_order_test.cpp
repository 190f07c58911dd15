// CUPTI delivers records in no particular order, so the order of a recording's rows must not matter.
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/import/import.hpp"
#include "analyzer/model/text.hpp"
#include "analyzer/report/json/json.hpp"

namespace whywait::analysis {
namespace {

namespace fs = std::filesystem;

std::string result_as_json(const fs::path& trace) {
  report::JsonWriter json;
  report::write_process(json, analyze(import::read_trace(trace).front(), {}));
  return json.take();
}

void shuffle_rows(const fs::path& trace, int seed) {
  sqlite3* database = nullptr;
  ASSERT_EQ(sqlite3_open(trace.c_str(), &database), SQLITE_OK);
  for (const char* table : {"calls", "kernels", "copies", "memsets", "event_records", "syncs", "ranges", "overheads"}) {
    const std::string sql = format(
        "CREATE TEMP TABLE shuffled AS SELECT * FROM {0} ORDER BY (rowid + {1}) * (rowid + {1}) * 7919 % 10007;"
        "DELETE FROM {0}; INSERT INTO {0} SELECT * FROM shuffled; DROP TABLE shuffled;",
        table, seed);
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
  }
  sqlite3_close(database);
}

TEST(Property, ReorderingRowsChangesNothing) {
  const fs::path copy = fs::path(::testing::TempDir()) / format("whywait-shuffled-{}.sqlite", getpid());
  int seed = 0;
  for (const char* name : {"halo.slow", "stacked.slow", "threads.slow", "chained_groups.fixed", "broad_wait.slow"}) {
    fs::copy_file(format("{}/tests/recordings/{}.sqlite", WHYWAIT_SOURCE_DIR, name), copy,
                  fs::copy_options::overwrite_existing);
    const std::string as_recorded = result_as_json(copy);
    shuffle_rows(copy, seed += 101);
    EXPECT_EQ(result_as_json(copy), as_recorded) << name;
  }
  fs::remove(copy);
}

}  // namespace
}  // namespace whywait::analysis
