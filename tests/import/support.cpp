#include "tests/import/support.hpp"

#include <sqlite3.h>
#include <zlib.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "analyzer/model/text.hpp"
#include "trace/format.hpp"

namespace whywait::import::test {

namespace fs = std::filesystem;

TraceTest::TraceTest() : directory((fs::temp_directory_path() / "why wait?#%41-XXXXXX").string()) {
  if (!mkdtemp(directory.data())) throw std::runtime_error("cannot make " + directory);
  setenv("WHYWAIT_NSYS", "/dev/null", 1);  // Whatever this machine has installed.
}

TraceTest::~TraceTest() {
  std::error_code ignored;
  fs::permissions(directory, fs::perms::owner_all, ignored);
  fs::remove_all(directory, ignored);
}

std::string TraceTest::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string TraceTest::nsys(const std::string& changes, const std::string& name) const {
  fs::remove(path(name));
  run_sql(path(name), kNsysRows + changes);
  return path(name);
}

std::string TraceTest::native(const std::string& changes, const std::string& name) const {
  fs::remove(path(name));
  run_sql(path(name), std::string(trace::kSchema) + kNativeRows + changes);
  return path(name);
}

std::string TraceTest::kineto(const std::string& more_events) const {
  return write("trace.json", kineto_document(kKinetoEvents + (more_events.empty() ? "" : "," + more_events)));
}

std::map<std::string, std::string> TraceTest::listing() const {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::directory_iterator(directory)) files[entry.path()] = file_bytes(entry.path());
  return files;
}

std::string kineto_document(const std::string& events, const std::string& header) {
  return "{" + header + R"("deviceProperties": [{"id": 0, "name": "Test GPU", "numSms": 108, "computeMajor": 8}],
"traceEvents": [)" +
         events + "]}\n";
}

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  deflateInit2(&stream, 6, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string file_bytes(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void run_sql(const std::string& path, const std::string& sql) {
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  const std::string script = "PRAGMA synchronous = OFF; BEGIN;" + sql + ";COMMIT";
  EXPECT_EQ(sqlite3_exec(database, script.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
  sqlite3_close(database);
}

Process read_one(const std::string& path) {
  std::vector<Process> processes = read_trace(path);
  EXPECT_EQ(processes.size(), 1);
  EXPECT_EQ(broken_invariant(processes.at(0)), "");
  return std::move(processes.at(0));
}

std::string refusal(const std::string& path) {
  try {
    read_trace(path);
  } catch (const model::InputError& error) {
    EXPECT_THAT(error.what(), ::testing::StartsWith(path + " "));
    return error.what();
  }
  return "it was read";
}

Lines operation_lines(const Process& process) {
  constexpr const char* kKinds[] = {"", "collective ", "h2d", "d2h", "d2d", "peer", "memset"};
  const model::Operations& ops = process.ops;
  Lines lines;
  for (const OpId op : ops.ids()) {
    lines.push_back(format("{}{} {}-{} s{} {}", kKinds[static_cast<int>(ops.kind[op])], process.strings[ops.name[op]],
                           ops.start[op], ops.end[op], process.streams[ops.stream[op]].id,
                           ops.call[op] == kNone ? "-" : format("@{}", process.calls.start[ops.call[op]])));
  }
  return lines;
}

Lines call_lines(const Process& process) {
  const model::Calls& calls = process.calls;
  Lines lines;
  for (const CallId call : calls.ids()) {
    std::string& line =
        lines.emplace_back(format("{} {}-{}", process.api_name(call), calls.start[call], calls.end[call]));
    if (calls.stream[call] != kNone) line += format(" s{}", process.streams[calls.stream[call]].id);
    if (calls.record[call] != kNone) line += format(" record@{}", calls.start[calls.record[call]]);
    int bit = 1;
    for (const char* flag : {"not-ready", "captured", "borrowed", "in-mpi", "never-returned", "programmatic"}) {
      if ((calls.flags[call] & bit) != 0) line += format(" {}", flag);
      bit *= 2;
    }
  }
  return lines;
}

Lines range_lines(const Process& process) {
  Lines lines;
  for (const model::Range& range : process.ranges) {
    lines.push_back(format("{} {}-{}", process.strings[range.name], range.start, range.end));
  }
  return lines;
}

Lines stack_lines(const Process& process, CallId call) {
  Lines lines;
  if (process.calls.stack.at(call.row()) == kNone) return lines;
  for (const model::Frame& frame : process.stacks[process.calls.stack[call]]) {
    lines.push_back(process.strings[frame.function] +
                    (frame.file == 0 ? "" : format(" {}:{}", process.strings[frame.file], frame.line)));
  }
  return lines;
}

Lines span_lines(const Process& process) {
  constexpr const char* kStates[model::kHostStates] = {"running", "sleeping", "reading",    "writing", "waiting",
                                                       "lock",    "gil",      "collecting", "blocked"};
  Lines lines;
  for (const model::HostSpan& span : process.host.spans) {
    std::string& line = lines.emplace_back(format("t{} {}-{}", process.threads[span.thread].id, span.start, span.end));
    if (span.samples > 0) line += format(" x{}", span.samples);
    line += format(" {}", kStates[static_cast<int>(span.state)]);
    if (span.blocked_in != 0) line += " in " + process.strings[span.blocked_in];
    if (span.holder != kNone) line += format(" behind t{}", process.threads[span.holder].id);
    if (span.stack == kNone) continue;
    const char* separator = ": ";
    for (const model::Frame& frame : process.stacks[span.stack])
      line += std::exchange(separator, " < ") + process.strings[frame.function];
  }
  return lines;
}

Lines all_lines(const Process& process) {
  Lines lines = process.warnings;
  const auto append = [&](const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); };
  append(operation_lines(process));
  append(call_lines(process));
  append(range_lines(process));
  append(span_lines(process));
  for (const CallId call : process.calls.ids()) append(stack_lines(process, call));
  return lines;
}

}  // namespace whywait::import::test
