// Seeded mutations of the fixtures: each must be refused, or give a model that holds every invariant.
// WHYWAIT_TEST_FUZZ_ROUNDS runs more of them, which is best done in a sanitized build.
#include <sqlite3.h>

#include <random>

#include "analyzer/model/text.hpp"
#include "tests/import/support.hpp"

namespace whywait::import::test {
namespace {

class Fuzz : public TraceTest {
 protected:
  std::size_t below(std::size_t bound) { return random() % bound; }
  const std::string& pick(const Lines& choices) { return choices[below(choices.size())]; }

  std::string odd_number() {
    static const Lines kEdges = {"0",
                                 "-1",
                                 "4294967295",
                                 "4294967296",
                                 "2147483648",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "4611686018427387903",
                                 "18014398509481984",
                                 "1e300",
                                 "0.5"};
    // Small numbers collide with the fixtures' ids, and hundreds with their times.
    return below(3) == 0 ? pick(kEdges) : std::to_string(below(2) == 0 ? below(16) : 100 * below(33));
  }

  void run(const std::function<std::string()>& make_file) {
    const char* asked = std::getenv("WHYWAIT_TEST_FUZZ_ROUNDS");
    const int rounds = asked ? std::atoi(asked) : 300;
    int read = 0;
    for (int round = 0; round < rounds; ++round) {
      random.seed(round);
      const std::string file = make_file();
      try {
        find_traces(file);
        for (const Process& process : read_trace(file)) ASSERT_EQ(broken_invariant(process), "") << "round " << round;
        ++read;
      } catch (const model::InputError& error) {
        ASSERT_THAT(error.what(), ::testing::StartsWith(file)) << "round " << round;
      }
    }
    EXPECT_GT(read, rounds / 10) << "too few mutants get past the first checks to test anything";
  }

  /// Overwrites, repeats and deletes rows.
  void run_on_cells(const std::string& original) {
    const std::string bytes = file_bytes(original);
    std::vector<std::pair<std::string, std::string>> columns;
    with_database(original, [&](sqlite3* database) {
      const auto collect = [](void* to, int, char** row, char**) {
        static_cast<decltype(columns)*>(to)->emplace_back(row[0], row[1]);
        return 0;
      };
      sqlite3_exec(database,
                   "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'",
                   collect, &columns, nullptr);
    });
    run([&] {
      with_database(write("mutant", bytes), [&](sqlite3* database) {
        for (std::size_t change = below(40); change-- > 0;) {
          const auto& [table, column] = columns[below(columns.size())];
          const std::string value = below(6) == 0 ? pick({"NULL", "x'ff00'", "'MPI_Wait'", "'_Z'"}) : odd_number();
          const std::string rows = format("WHERE rowid % 5 = {}", below(5));
          const std::size_t action = below(10);
          const std::string sql = action == 0  ? format("DELETE FROM {} {}", table, rows)
                                  : action < 4 ? format("INSERT INTO {0} SELECT * FROM {0}", table)
                                               : format("UPDATE {} SET [{}] = {} {}", table, column, value, rows);
          sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr);  // Keys refuse some of them.
        }
      });
      return path("mutant");
    });
  }

  void run_on_bytes(const std::string& original) {
    run([&] {
      std::string bytes = original;
      for (std::size_t change = below(bytes.size() / 2000 + 3); change-- > 0;) {
        // A database page has its header at its start, and its few rows at its end.
        const std::size_t near_page_end = (below(bytes.size()) / 4096 * 4096 + 4096 - 200 + below(220)) % bytes.size();
        bytes[below(2) == 0 ? near_page_end : below(bytes.size())] = static_cast<char>(below(256));
      }
      return write("mutant", bytes);
    });
  }

  static void with_database(const std::string& file, const std::function<void(sqlite3*)>& use) {
    sqlite3* database = nullptr;
    sqlite3_open(file.c_str(), &database);
    sqlite3_exec(database, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN", nullptr, nullptr, nullptr);
    use(database);
    sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr);
    sqlite3_close(database);
  }

  std::mt19937_64 random;
};

TEST_F(Fuzz, NsysCells) { run_on_cells(nsys()); }

TEST_F(Fuzz, NsysSampleCells) { run_on_cells(nsys(kNsysSampleRows)); }

TEST_F(Fuzz, NativeCells) {
  run_on_cells(native(R"(
      INSERT INTO calls (start_ns, duration_ns, thread, api, correlation) VALUES (0, 850, 1, 7, NULL), (3200, 9, 2, 6, 9);
      INSERT INTO memsets (start_ns, duration_ns, stream, correlation, graph_node) VALUES (3300, 9, 1, 9, 1), (3400, 9, 2, 9, 2);
      INSERT INTO graph_nodes (id, kind) VALUES (1, 3), (2, 3), (3, 6);
      INSERT INTO graph_edges (source, target) VALUES (1, 3), (3, 2);
      INSERT INTO migrations (start_ns, duration_ns, device, bytes) VALUES (2200, 9, 0, 4096))"));
}

TEST_F(Fuzz, NativeBufferCells) {
  run_on_cells(native(kNativeBufferRows + std::string(R"(
      INSERT INTO allocations VALUES (3, 30, 2000, 4096, 512, 9, 1, 0), (4, 40, NULL, 4100, 0, 10, 1, 0);
      INSERT INTO calls (start_ns, duration_ns, thread, api, correlation) VALUES (3200, 9, 2, 6, 9);
      INSERT INTO kernels (start_ns, duration_ns, stream, correlation, graph_node, launch) VALUES (3300, 9, 1, 9, 1, 1);
      INSERT INTO graph_nodes (id, kind) VALUES (1, 1);
      INSERT INTO node_arguments VALUES (1, 2, 1);
      INSERT INTO graph_updates VALUES (0, 5000))")));
}

TEST_F(Fuzz, NativeSampleCells) { run_on_cells(native(kNativeSampleRows)); }

TEST_F(Fuzz, KinetoValues) {
  const std::string events = replaced(kKinetoEvents, "170000000000000", "");
  run([&] {
    std::string text = kineto_document(below(2) == 0 ? events : events + "," + events);
    for (std::size_t change = below(30); change-- > 0;) {
      const std::size_t key_end = text.find("\": ", below(text.size()));
      if (key_end == std::string::npos) continue;
      const std::size_t start = key_end + 3;
      if (text[start] == '{' || text[start] == '[') continue;
      const Lines others = {"null", "[]", "{}", "\"kernel\"", "\"cuda_runtime\"", "\"MPI_Wait\"", "\"(): \"", "\"\""};
      const std::string value = below(3) == 0 ? pick(others) : below(2) == 0 ? odd_number() : format("0.{}", below(10));
      text.replace(start, text.find_first_of(",}", start) - start, value);
    }
    return write("mutant", text);
  });
}

TEST_F(Fuzz, NsysBytes) { run_on_bytes(file_bytes(nsys())); }
TEST_F(Fuzz, NativeBytes) { run_on_bytes(file_bytes(native())); }
TEST_F(Fuzz, KinetoBytes) { run_on_bytes(kineto_document(kKinetoEvents)); }

}  // namespace
}  // namespace whywait::import::test
