// simulate_trace FILE OPERATIONS: writes a simulated whywait trace, to measure the analyzer on.
//
// Eight threads each drive a copy stream and a compute stream. A step uploads, runs eight kernels behind an event,
// downloads behind another, and syncs. The threads share one copy engine per direction, which serves copies in the
// order in which they become ready. Kernels are small enough never to compete for SMs. Each operation reads one buffer
// and writes the next, and all of them are looked at.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

#include "trace/format.hpp"

namespace {

using Time = std::int64_t;
using Value = std::optional<std::int64_t>;
constexpr Value kNull;

constexpr int kThreads = 8;
constexpr int kKernelsPerStep = 8;
constexpr Time kDispatch = 1'500;
constexpr std::int64_t kCopyBytes = 256 << 10;
enum Api : std::uint8_t { kCopy = 1, kLaunch, kRecord, kWait, kSync };

constexpr const char* kDictionaries = R"sql(
INSERT INTO process VALUES ('state', 'finished'), ('command', 'simulated'), ('pid', 1000), ('run', 'simulated'),
  ('origin_ns', 1700000000000000000), ('stacks', 1), ('buffers', 1);
INSERT INTO settings VALUES ('CUDA_DEVICE_MAX_CONNECTIONS', '32');
INSERT INTO devices VALUES (0, 'Simulated GPU', NULL, 9, 0, 3, 1, 132, 2048, 32, 65536, 233472, NULL, NULL, 5, 16, -5, NULL);
INSERT INTO contexts VALUES (1, 0, NULL, NULL);
INSERT INTO apis VALUES (1, 'cudaMemcpyAsync', 1), (2, 'cudaLaunchKernel', 1), (3, 'cudaEventRecord', 1),
  (4, 'cudaStreamWaitEvent', 1), (5, 'cudaStreamSynchronize', 1);
INSERT INTO strings VALUES (1, 'step'), (2, 'simulated.py');
INSERT INTO captures VALUES (1, 0, NULL);
CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16) SELECT i FROM n;
INSERT INTO streams SELECT i, 1, 0, 12 + i, 2, 0, NULL FROM n;
INSERT INTO threads SELECT i, 1000 + i, NULL FROM n WHERE i <= 8;
INSERT INTO strings SELECT 2 + i, 'stage_' || i FROM n WHERE i <= 8;
INSERT INTO launches SELECT i, 2 + i, 8, 1, 1, 256, 1, 1, 32, 0, 0, 0, 0 FROM n WHERE i <= 8;
INSERT INTO stack_frames SELECT i, 0, 2, NULL, NULL, 1, 2, 10 + i FROM n;
CREATE TEMP TABLE places AS SELECT 16 * t.i + b.i AS id, b.i AS place FROM n t, n b WHERE t.i <= 8 AND b.i <= 11;
INSERT INTO allocations SELECT id, 0, NULL, id << 20, 262144, iif(place IN (1, 11), 2, 1), 14, 0 FROM places;
INSERT INTO address_lists SELECT id, 0, i - 1, 0, (id + i - 1) << 20, NULL, 0 FROM places, n WHERE i <= 2 AND place BETWEEN 2 AND 9;
INSERT INTO address_lists SELECT id, i, NULL, NULL, (id + i - 1) << 20, 262144, 1 FROM places, n WHERE i <= 2 AND place IN (1, 10);
INSERT INTO scalar_lists VALUES (1, zeroblob(8));
)sql";

class Output {
 public:
  explicit Output(const char* path) {
    check(sqlite3_open(path, &database_));
    run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    run(whywait::trace::kSchema);
    run(kDictionaries);
  }
  Output(const Output&) = delete;
  ~Output() {
    for (const auto& [table, statement] : inserts_) sqlite3_finalize(statement);
    sqlite3_close(database_);
  }

  void run(const char* sql) { check(sqlite3_exec(database_, sql, nullptr, nullptr, nullptr)); }

  void insert(const std::string& table, std::initializer_list<Value> row) {
    sqlite3_stmt*& statement = inserts_[table];
    if (!statement) {
      std::string sql = "INSERT INTO " + table + " VALUES (?";
      for (std::size_t column = 1; column < row.size(); ++column) sql += ", ?";
      check(sqlite3_prepare_v2(database_, (sql + ")").c_str(), -1, &statement, nullptr));
    }
    int column = 0;
    for (const Value& value : row) {
      check(value ? sqlite3_bind_int64(statement, ++column, *value) : sqlite3_bind_null(statement, ++column));
    }
    sqlite3_step(statement);
    check(sqlite3_reset(statement));
  }

 private:
  void check(int code) {
    if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(database_));
  }

  sqlite3* database_ = nullptr;
  std::map<std::string, sqlite3_stmt*> inserts_;
};

struct Issue {
  std::int64_t correlation = 0;
  Time time = 0;
};

struct Worker {
  std::int64_t id = 0;
  std::int64_t steps = 0;
  Time now = 0;
  Time step_start = 0;
  Issue upload, download;
  std::array<Issue, kKernelsPerStep> kernels;
  bool downloading = false;
  Time copy_ready = 0;  // Of its next copy.

  std::int64_t copy_stream() const { return 2 * id - 1; }
  std::int64_t compute_stream() const { return 2 * id; }
};

class Simulation {
 public:
  explicit Simulation(Output& output) : output_(output) {}

  void run(std::int64_t steps) {
    std::vector<Worker> workers(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      workers[thread] = {.id = thread + 1, .now = 1'000'000 + 7'000 * thread};
      issue_step(workers[thread]);
    }
    steps -= kThreads;
    while (!workers.empty()) {
      const auto next = std::min_element(workers.begin(), workers.end(),
                                         [](auto& a, auto& b) { return a.copy_ready < b.copy_ready; });
      if (!next->downloading) {
        upload_and_compute(*next);
        continue;
      }
      download_and_sync(*next);
      if (steps-- > 0) {
        issue_step(*next);
      } else {
        workers.erase(next);
      }
    }
  }

 private:
  Time about(Time typical) { return typical + static_cast<Time>(random_() % (typical / 5)); }

  /// `reads` is the place, among its thread's buffers, of the one that it reads.
  Issue call(Worker& worker, Api api, Time duration, Value stack, Value reads = kNull) {
    output_.insert("calls", {worker.now, duration, worker.id, api, ++correlation_, 1, kNull, stack, 0, 0,
                             reads ? 16 * worker.id + *reads : kNull, api == kLaunch ? 1 : kNull});
    const Issue issue{correlation_, worker.now + duration};
    worker.now += duration + about(600);
    return issue;
  }

  void chain(Worker& worker, std::int64_t from, std::int64_t to) {
    const std::int64_t link = call(worker, kRecord, about(1'000), 9).correlation;
    output_.insert("event_records", {link, from, from, link});
    output_.insert("syncs", {call(worker, kWait, about(800), 10).correlation, 2, 1, to, from, link});
  }

  void issue_step(Worker& worker) {
    worker.step_start = worker.now - 100;
    worker.upload = call(worker, kCopy, about(3'500), 11, 1);
    chain(worker, worker.copy_stream(), worker.compute_stream());
    for (int kernel = 0; kernel < kKernelsPerStep; ++kernel) {
      worker.kernels[kernel] =
          call(worker, kLaunch, about(3'500), worker.steps % 64 == 0 ? kernel + 1 : kNull, kernel + 2);
    }
    chain(worker, worker.compute_stream(), worker.copy_stream());
    worker.download = call(worker, kCopy, about(3'500), 12, 10);
    worker.copy_ready = worker.upload.time;
    worker.downloading = false;
    ++worker.steps;
  }

  Time copy(const Worker& worker, const Issue& issue, bool down) {
    Time& engine_free = engines_free_[down ? 1 : 0];
    const Time start = std::max(worker.copy_ready, engine_free) + about(kDispatch);
    engine_free = start + about(6'000);
    output_.insert("copies",
                   {start, engine_free - start, worker.copy_stream(), issue.correlation, 2 * worker.id + (down ? 1 : 0),
                    2, kNull, kCopyBytes, down ? 2 : 1, down ? 3 : 2, down ? 2 : 3, 1, kNull, kNull});
    return engine_free;
  }

  void upload_and_compute(Worker& worker) {
    Time done = copy(worker, worker.upload, false);
    for (int kernel = 0; kernel < kKernelsPerStep; ++kernel) {
      const Time start = std::max(done, worker.kernels[kernel].time) + about(kDispatch);
      done = start + about(4'000 + 1'000 * kernel);
      output_.insert("kernels", {start, done - start, worker.compute_stream(), worker.kernels[kernel].correlation,
                                 worker.id, 1, kNull, kernel + 1});
    }
    worker.copy_ready = std::max(done, worker.download.time);
    worker.downloading = true;
  }

  void download_and_sync(Worker& worker) {
    const Time wait = std::max<Time>(copy(worker, worker.download, true) - worker.now, 0);
    const Issue sync = call(worker, kSync, wait + about(2'000), 13);
    output_.insert("syncs", {sync.correlation, 3, 1, worker.copy_stream(), kNull, kNull});
    output_.insert("ranges", {worker.step_start, worker.now - worker.step_start, worker.id, 1, kNull, 1});
    worker.now += about(20'000);
  }

  Output& output_;
  std::mt19937_64 random_{1};
  std::int64_t correlation_ = 0;
  std::array<Time, 2> engines_free_{};
};

}  // namespace

int main(int count, char** arguments) try {
  const std::int64_t steps = count == 3 ? std::atoll(arguments[2]) / (kKernelsPerStep + 2) : 0;
  if (steps < kThreads) throw std::runtime_error("usage: simulate_trace FILE OPERATIONS (80 or more)");
  if (std::filesystem::exists(arguments[1])) throw std::runtime_error(std::string(arguments[1]) + " exists");
  Output output(arguments[1]);
  Simulation(output).run(steps);
  output.run("COMMIT");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
