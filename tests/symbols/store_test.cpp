#include <sqlite3.h>

#include <fstream>

#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"
#include "tests/symbols/recorded.hpp"
#include "trace/format.hpp"

namespace whywait::symbols_test {
namespace {

using symbols::store_lines;
using testing::HasSubstr;

class Store : public InDirectory {
 protected:
  /// Each row's columns, joined by colons.
  std::vector<std::string> sql(const std::string& statements) const {
    std::vector<std::string> rows;
    sqlite3* database = nullptr;
    sqlite3_open(trace_.c_str(), &database);
    const auto add_row = [](void* data, int columns, char** values, char**) {
      std::string& row = static_cast<std::vector<std::string>*>(data)->emplace_back();
      for (int at = 0; at < columns; ++at)
        row += (at > 0 ? ":" : "") + std::string(values[at] != nullptr ? values[at] : "");
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database, statements.c_str(), add_row, &rows, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    sqlite3_close(database);
    return rows;
  }

  void record() {
    install("host_O2");
    const Recorded recorded(program_);
    std::string script = std::string("BEGIN;") + trace::kSchema;
    int id = 0;
    for (const auto& [path, build_id] : recorded.process.modules)
      script += format("INSERT INTO modules VALUES ({}, '{}', '{}');", ++id, path, build_id);
    for (std::size_t stack = 0; stack < recorded.calls.size(); ++stack) {
      expected_.push_back(format("{}", recorded.calls[stack].line));
      int depth = 0;
      for (const model::Frame& frame : recorded.process.stacks[stack]) {
        script += format("INSERT INTO stack_frames (stack, depth, kind, module, offset) VALUES ({}, {}, 1, {}, {});",
                         stack + 1, depth++, frame.module + 1, frame.offset);
      }
    }
    sql(script + "COMMIT;");
  }

  std::vector<std::string> stored_lines() const {
    return sql(
        "SELECT line FROM (SELECT line, min(depth * 100 + inline_depth) FROM source_lines "
        "WHERE file LIKE '%host.cpp' GROUP BY stack ORDER BY stack)");
  }

  std::string bytes() const {
    std::stringstream all;
    all << std::ifstream(trace_).rdbuf();
    return all.str();
  }

  void expect_refused(const std::string& reason) const {
    const std::string before = bytes();
    EXPECT_THAT([&] { store_lines(trace_); }, testing::ThrowsMessage<model::InputError>(HasSubstr(reason)));
    EXPECT_EQ(bytes(), before);
  }

  const std::string trace_ = directory_ / "trace?.sqlite";
  std::vector<std::string> expected_;
};

TEST_F(Store, DoesNotWarnAboutAModuleThatOnlySamplesShow) {
  record();
  sql("INSERT INTO modules VALUES (99, '/home/me/gone.so', 'ab');"
      "INSERT INTO stack_frames (stack, depth, kind, module, offset) VALUES (99, 0, 1, 99, 4096);"
      "INSERT INTO samples (stack) VALUES (99)");
  EXPECT_THAT(store_lines(trace_).warnings, testing::IsEmpty());
  sql("INSERT INTO calls (stack) VALUES (99)");
  EXPECT_THAT(store_lines(trace_).warnings, testing::ElementsAre(HasSubstr("gone.so")));
}

TEST_F(Store, KeepsEachCallsLineAndChangesNothingTheSecondTime) {
  record();
  EXPECT_GT(store_lines(trace_).resolved, expected_.size());
  EXPECT_EQ(stored_lines(), expected_);
  const std::string once = bytes();
  EXPECT_EQ(store_lines(trace_).resolved, 0);
  EXPECT_EQ(bytes(), once);
}

TEST_F(Store, SaysWhichBinaryIsMissingAndFinishesOnceItIsBack) {
  record();
  fs::remove(program_);
  EXPECT_THAT(store_lines(trace_).warnings, testing::ElementsAre(HasSubstr(program_.string() + " cannot be read")));
  EXPECT_THAT(stored_lines(), testing::IsEmpty());
  install("host_O2");
  EXPECT_THAT(store_lines(trace_).warnings, testing::IsEmpty());
  EXPECT_EQ(stored_lines(), expected_);
}

TEST_F(Store, UndoesEverythingWhenAWriteFails) {
  record();
  sql("CREATE TRIGGER full BEFORE INSERT ON resolved_lines BEGIN SELECT raise(ABORT, 'disk is full'); END");
  expect_refused("disk is full");
}

TEST_F(Store, RefusesOtherFiles) {
  EXPECT_THROW(store_lines(trace_), model::InputError);
  EXPECT_FALSE(fs::exists(trace_));
  sql("CREATE TABLE other (x)");
  expect_refused("whywait did not record it");
  sql(format("PRAGMA application_id = {}; PRAGMA user_version = 999", trace::kApplicationId));
  expect_refused("newer whywait");
  std::ofstream(trace_) << std::string(4096, 'x');
  expect_refused("not a database");
}

}  // namespace
}  // namespace whywait::symbols_test
