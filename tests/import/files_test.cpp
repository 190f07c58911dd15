// Finding traces, and files that are not finished traces.
#include <sqlite3.h>
#include <sys/stat.h>

#include <utility>

#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"
#include "trace/open.hpp"

namespace whywait::import::test {
namespace {

class Files : public TraceTest {
 protected:
  void rank_file(const std::string& name, const std::string& run, int rank, int started) const {
    native(format("REPLACE INTO process VALUES ('run', '{0}'), ('label', 'of {0}'), ('rank', {1}), ('world_size', 3), "
                  "('origin_ns', {2})",
                  run, rank, started),
           name);
  }

  Lines names(const import::Run& run) const {
    Lines result;
    for (const TraceFile& file : run.files) result.push_back(file.path.substr(directory.size() + 1));
    return result;
  }
};

/// Appends to a trace as the recorder does: through a log, and without locks.
class LiveWriter {
 public:
  explicit LiveWriter(const std::string& path) {
    EXPECT_EQ(trace::open_for_writing(path, &database_), SQLITE_OK);
    run("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; UPDATE process SET value = 'recording' WHERE key = "
        "'state'");
  }
  ~LiveWriter() { sqlite3_close(database_); }

  void run(const std::string& sql) {
    EXPECT_EQ(sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database_);
  }

  /// Commits 100 kernels with their calls.
  void add_launches() {
    const std::string numbers = format(
        "WITH RECURSIVE n(i) AS (SELECT {} UNION ALL SELECT i + 1 FROM n WHERE i < {} + 99) INSERT INTO", next_, next_);
    run(format(
        "BEGIN; {0} calls (start_ns, duration_ns, thread, api, correlation) SELECT i * 100, 9, 1, 4, i FROM n;"
        "{0} kernels (start_ns, duration_ns, stream, correlation, launch) SELECT i * 100 + 50, 9, 2, i, 1 FROM n;"
        "COMMIT",
        numbers));
    next_ += 100;
  }

 private:
  sqlite3* database_ = nullptr;
  int next_ = 1000;
};

TEST_F(Files, GroupRecordingsIntoRunsNewestFirst) {
  rank_file("a.sqlite", "new", 2, 2000);
  rank_file("b.sqlite", "old", 0, 1000);
  rank_file("c.sqlite", "new", 0, 2000);
  const Found found = find_traces(directory);
  ASSERT_EQ(found.runs.size(), 2);
  EXPECT_EQ(found.runs[0].label, "of new");
  EXPECT_THAT(names(found.runs[0]), ElementsAre("c.sqlite", "a.sqlite"));
  EXPECT_THAT(found.runs[0].missing_ranks(), ElementsAre(1));
  EXPECT_EQ(found.runs[1].id, "old");
}

TEST_F(Files, CountAnEmptyTraceAsARunUnlessItIsALaunchers) {
  const auto empty = [&](const std::string& id) {
    native(format("DELETE FROM kernels; DELETE FROM copies; REPLACE INTO process VALUES ('run', '{0}'), ('invocation', "
                  "'{0}')",
                  id),
           id + ".sqlite");
  };
  native("INSERT INTO process VALUES ('invocation', 'mpirun')");
  empty("mpirun");
  EXPECT_EQ(find_traces(directory).runs.size(), 1);
  empty("later");
  EXPECT_EQ(find_traces(directory).runs.size(), 2);
}

TEST_F(Files, GroupImportedRanksByCycle) {
  auto time = std::filesystem::file_time_type::clock::now();
  const auto add = [&](const char* name, const std::string& info) {
    const std::string file = write(name, kineto_document(kKinetoEvents, "\"distributedInfo\": {" + info + "},"));
    std::filesystem::last_write_time(file, time += std::chrono::seconds(1));
  };
  add("alone.json", "");
  add("also.json", "");
  add("a0.json", R"("rank": 0, "world_size": 2)");
  add("a1.json", R"("rank": 1, "world_size": 2)");
  add("b1.json", R"("rank": 1, "world_size": 2)");
  add("b0.json", R"("rank": 0, "world_size": 2)");
  const Found found = find_traces(directory);
  ASSERT_EQ(found.runs.size(), 4);
  EXPECT_THAT(names(found.runs[0]), ElementsAre("b0.json", "b1.json"));
  EXPECT_THAT(names(found.runs[1]), ElementsAre("a0.json", "a1.json"));
  EXPECT_THAT(names(found.runs[2]), ElementsAre("also.json"));
}

TEST_F(Files, MentionOnlyBrokenTracesAmongOtherFiles) {
  write("notes.txt", "hello");
  write("report.json", R"({"format": 1})");
  write("nsys.nsys-rep", "NVIDIA Tegra Profiler Report");
  std::filesystem::create_directory(path("more"));
  EXPECT_THAT([&] { find_traces(directory); }, ::testing::ThrowsMessage<model::InputError>(HasSubstr("nsys export")));
  write("cut.sqlite", file_bytes(nsys()).substr(0, 5000));
  const Found found = find_traces(directory);
  EXPECT_EQ(found.runs.size(), 1);
  EXPECT_THAT(found.skipped, ElementsAre(HasSubstr("cut.sqlite is a damaged or truncated")));
  EXPECT_THAT([&] { find_traces(path("more")); }, ::testing::ThrowsMessage<model::InputError>(HasSubstr("no trace")));
}

TEST_F(Files, AreRefusedByCause) {
  EXPECT_THAT(refusal(path("absent")), HasSubstr("does not exist"));
  EXPECT_THAT(refusal(write("empty", "")), HasSubstr("is empty"));
  EXPECT_THAT(refusal(write("text", "hello")), HasSubstr("is not a trace"));
  EXPECT_THAT(refusal(write("packed", gzipped(file_bytes(nsys())))), HasSubstr("gunzip"));
  EXPECT_THAT(
      refusal(write("it's.rep", "NVIDIA Tegra Profiler Report 1")),
      HasSubstr(format("nsys export --type sqlite --output '{0}/it'\\''s.sqlite' '{0}/it'\\''s.rep'", directory)));
  run_sql(path("foreign"), "CREATE TABLE people (name)");
  EXPECT_THAT(refusal(path("foreign")), HasSubstr("neither a whywait trace nor an Nsight Systems export"));
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_THAT(refusal(path("pipe")), HasSubstr("is a pipe"));
  std::filesystem::resize_file(write("huge", "["), std::uint64_t{257} << 30);
  EXPECT_THAT(refusal(path("huge")), HasSubstr("size limit of 256"));
}

TEST_F(Files, AreRefusedWhereverADatabaseIsCut) {
  for (const std::string& whole : {file_bytes(nsys()), file_bytes(native())}) {
    for (std::size_t size = 16; size < whole.size(); size += 1021) {
      ASSERT_THAT(refusal(write("cut", whole.substr(0, size))), HasSubstr("truncated"))
          << size << " of " << whole.size();
    }
  }
}

TEST_F(Files, OfAKilledProgramAreReadWithTheirLogAndLeftAlone) {
  {
    LiveWriter writer(native());
    writer.add_launches();
    write("killed.sqlite", file_bytes(path("native.sqlite")));
    write("killed.sqlite-wal", file_bytes(path("native.sqlite-wal")) + "half a page");
  }
  std::filesystem::create_symlink(path("killed.sqlite"), path("link"));
  std::filesystem::permissions(directory, std::filesystem::perms(0555));
  const auto before = listing();
  for (const char* name : {"killed.sqlite", "link"}) {
    const Process process = read_one(path(name));
    EXPECT_EQ(process.ops.size(), 102);
    EXPECT_FALSE(process.complete);
  }
  EXPECT_THAT(find_traces(directory).skipped, IsEmpty());
  EXPECT_EQ(listing(), before);
}

TEST_F(Files, ThatChangeDuringTheReadGiveOneMomentsState) {
  LiveWriter writer(native());
  for (int commit = 0; commit < 700; ++commit) writer.add_launches();
  bool changed = false;
  const auto processes = read_trace(path("native.sqlite"), [&](double) {
    if (std::exchange(changed, true)) return;
    writer.run("PRAGMA wal_checkpoint(RESTART)");
    for (int commit = 0; commit < 50; ++commit) writer.add_launches();
  });
  EXPECT_EQ(processes.at(0).ops.size(), 75'002);
  EXPECT_EQ(processes[0].calls.size(), 75'005);
  EXPECT_THAT(processes[0].warnings, ElementsAre(HasSubstr("still running")));
}

}  // namespace
}  // namespace whywait::import::test
