// Tables that are large enough for two threads to share.
#include "analyzer/import/sqlite/database.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

constexpr std::int64_t kScannedRows = model::kRecordsForTwoThreads + 1001;

class Scan : public TraceTest {
 protected:
  /// `number` counts from 0, `name` spells it, and every third `odd` is NULL.
  std::string table(const std::string& definition, const std::string& changes = "") const {
    run_sql(path("rows.sqlite"),
            format("DROP TABLE IF EXISTS t; CREATE TABLE t {}; WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 "
                   "FROM n WHERE i + 1 < {}) INSERT INTO t (number, name, odd) SELECT i, 'n' || i, iif(i % 3, i % 2, "
                   "NULL) FROM n; {}",
                   definition, kScannedRows, changes));
    return path("rows.sqlite");
  }

  const std::string plain = "(number INTEGER, name TEXT, odd INTEGER)";
};

TEST_F(Scan, VisitsEveryRowOnceAndInOrderWhateverItsId) {
  const std::pair<std::string, std::string> tables[] = {
      {plain, ""},
      {plain, "UPDATE t SET rowid = rowid + 9000 WHERE rowid > 9000"},
      {plain, "UPDATE t SET rowid = 9223372036854775807 WHERE rowid = (SELECT max(rowid) FROM t)"},
      {plain, "UPDATE t SET rowid = -5 WHERE rowid = 1"},
      {"(number INTEGER PRIMARY KEY, name, odd) WITHOUT ROWID", ""},
      {"(number INTEGER, name TEXT, odd INTEGER, RowId INTEGER)", "UPDATE t SET RowId = 20000 - number"}};
  for (const auto& [definition, changes] : tables) {
    std::int64_t seen = 0, wrong = 0;
    Database(table(definition, changes)).scan("t", "odd absent? number name", [&](const Row& row) {
      const auto odd = seen % 3 == 0 ? std::nullopt : std::optional(seen % 2);
      wrong += row.maybe(0) != odd || row.maybe(1) || row.maybe(2) != seen || row.text(3) != "n" + std::to_string(seen);
      ++seen;
    });
    EXPECT_EQ(seen, kScannedRows) << definition << changes;
    EXPECT_EQ(wrong, 0) << definition << changes;
  }
}

TEST_F(Scan, LetsAVisitLookThingsUpAndStopsAtItsError) {
  Database database(table(plain));
  const auto name_of = database.lookup("SELECT name FROM t WHERE rowid = ? + 1");
  std::int64_t last = 0;
  const auto visit = [&](const Row& row) {
    last = row[0];
    if (last % 1000 == 0 && name_of(last) == "n9000") throw model::InputError("enough");
  };
  EXPECT_THROW(database.scan("t", "number", visit), model::InputError);
  EXPECT_EQ(last, 9000);
}

TEST_F(Scan, RefusesADamagedPageInTheMiddle) {
  std::string bytes = file_bytes(table(plain));
  constexpr std::size_t kPage = 4096;
  bytes.replace(bytes.size() / kPage / 2 * kPage, kPage, kPage, '\xff');
  Database database(write("damaged.sqlite", bytes));
  EXPECT_THAT([&] { database.scan("t", "number", [](const Row&) {}); },
              ::testing::ThrowsMessage<model::InputError>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace whywait::import::test
