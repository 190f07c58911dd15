#include "bench/analyzer/simulated_process.hpp"

#include <algorithm>
#include <stdexcept>

#include "trace/format.hpp"

namespace whywait::bench {
namespace {

constexpr const char* kDictionaries = R"sql(
INSERT INTO process VALUES ('state', 'finished'), ('command', 'simulated'), ('pid', 1000), ('run', 'simulated'),
  ('origin_ns', 1700000000000000000), ('stacks', 1), ('buffers', 1);
INSERT INTO settings VALUES ('CUDA_DEVICE_MAX_CONNECTIONS', '32');
INSERT INTO devices VALUES (0, 'Simulated GPU', NULL, 9, 0, 3, 1, 132, 2048, 32, 65536, 233472, NULL, NULL, 5, 16, -5, NULL);
INSERT INTO contexts (id, device) VALUES (1, 0);
INSERT INTO apis VALUES (1, 'cudaMemcpyAsync', 1), (2, 'cudaLaunchKernel', 1), (3, 'cudaEventRecord', 1),
  (4, 'cudaStreamWaitEvent', 1), (5, 'cudaStreamSynchronize', 1), (6, 'cudaStreamCreateWithFlags', 1),
  (7, 'cudaStreamDestroy', 1);
INSERT INTO strings VALUES (1, 'step'), (2, 'simulated.py');
INSERT INTO captures VALUES (1, 0, NULL);
CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16) SELECT i FROM n;
INSERT INTO strings SELECT 2 + i, 'stage_' || i FROM n WHERE i <= 8;
INSERT INTO launches SELECT i, 2 + i, 8, 1, 1, 256, 1, 1, 32, 0, 0, 0, 0 FROM n WHERE i <= 8;
INSERT INTO stack_frames SELECT i, 0, 2, NULL, NULL, 1, 2, 10 + i FROM n;
INSERT INTO scalar_lists VALUES (1, zeroblob(8));
)sql";

}  // namespace

SimulatedProcess::SimulatedProcess(const char* path) {
  check(sqlite3_open(path, &database_));
  run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  run(trace::kSchema);
  run(kDictionaries);
}

SimulatedProcess::~SimulatedProcess() {
  for (const auto& [table, statement] : inserts_) sqlite3_finalize(statement);
  sqlite3_close(database_);
}

void SimulatedProcess::check(int code) const {
  if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(database_));
}

void SimulatedProcess::insert(const std::string& table, std::initializer_list<Value> row) {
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

Thread SimulatedProcess::add_thread() {
  const std::int64_t id = ++threads_;
  insert("threads", {id, 1000 + id, kNull});
  return {id};
}

std::int64_t SimulatedProcess::add_stream() {
  const std::int64_t id = ++streams_;
  insert("streams", {id, 1, 0, 12 + id, 2, 0, kNull});
  return id;
}

std::int64_t SimulatedProcess::add_buffers(int count, Time made) {
  const std::int64_t first = buffers_ + 1, last = buffers_ += count;
  for (std::int64_t id = first; id <= last; ++id) {
    insert("allocations", {id, made, kNull, id << 20, kBufferBytes, id == first || id == last ? 2 : 1, 14, 0});
    if (id == last) break;
    for (const int side : {0, 1}) {
      if (id == first || id + 1 == last) {
        insert("address_lists", {id, 1 + side, kNull, kNull, (id + side) << 20, kBufferBytes, 1});
      } else {
        insert("address_lists", {id, 0, side, 0, (id + side) << 20, kNull, 0});
      }
    }
  }
  return first;
}

Issue SimulatedProcess::call(Thread& thread, Api api, Time duration, Value stack, Value reads) {
  insert("calls", {thread.now, duration, thread.id, api, ++correlation_, 1, kNull, stack, 0, 0, reads,
                   api == kLaunch ? 1 : kNull});
  const Issue issue{correlation_, thread.now + duration};
  thread.now += duration + about(600);
  return issue;
}

void SimulatedProcess::chain(Thread& thread, std::int64_t from, std::int64_t to) {
  const std::int64_t link = call(thread, kRecord, about(1'000), 9).correlation;
  insert("event_records", {link, from, from, link});
  insert("syncs", {call(thread, kWait, about(800), 10).correlation, 2, 1, to, from, link});
}

void SimulatedProcess::sync(Thread& thread, std::int64_t stream, Time work_done) {
  const Time wait = std::max<Time>(work_done - thread.now, 0);
  insert("syncs", {call(thread, kSync, wait + about(2'000), 13).correlation, 3, 1, stream, kNull, kNull});
}

Time SimulatedProcess::run_kernel(const Issue& issue, std::int64_t stream, std::int64_t channel, int kernel,
                                  Time ready) {
  const Time start = std::max(ready, issue.time) + about(kDispatch), length = about(4'000 + 1'000 * kernel);
  insert("kernels", {start, length, stream, issue.correlation, channel, 1, kNull, kernel + 1});
  return start + length;
}

}  // namespace whywait::bench
