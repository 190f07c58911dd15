#include <algorithm>

#include "analyzer/import/draft/names.hpp"
#include "tests/import/support.hpp"

#define REQUIRE(condition) \
  if (!(condition)) return #condition

namespace whywait::import::test {
namespace {

bool is_interval(model::Time start, model::Time end) { return 0 <= start && start <= end && end <= model::kMaxTime; }
template <typename Row, typename End>
bool is_optional_row(Row row, End end) {
  return row == kNone || row < end;
}

std::string check_operations(const Process& process) {
  const model::Operations& ops = process.ops;
  REQUIRE(ops.size() > 0);
  REQUIRE(std::is_sorted(ops.start.begin(), ops.start.end()));
  std::vector<bool> device_ran(process.devices.size());
  for (const OpId op : ops.ids()) {
    REQUIRE(is_interval(ops.start[op], ops.end[op]));
    REQUIRE(ops.stream[op] < process.streams.end_id());
    REQUIRE(ops.name[op] < process.strings.size());
    REQUIRE(is_kernel(ops.kind[op]) == (ops.name[op] != 0));
    REQUIRE(is_optional_row(ops.call[op], process.calls.end_id()));
    REQUIRE(is_optional_row(ops.launch[op], process.launches.size()));
    REQUIRE(is_optional_row(ops.graph_node[op], process.graph_nodes.size()));
    device_ran[process.device_of(op)] = true;
  }
  REQUIRE(std::count(device_ran.begin(), device_ran.end(), false) == 0);
  return "";
}

std::string check_buffers(const Process& process) {
  const model::Buffers& buffers = process.buffers;
  for (const Index row : process.ops.given) REQUIRE(is_optional_row(row, buffers.given.size()));
  for (const Index row : process.calls.given) REQUIRE(is_optional_row(row, buffers.given.size()));
  for (const model::Given& given : buffers.given) {
    REQUIRE(given.first_use + given.uses <= buffers.uses.size());
    REQUIRE(given.first_hash + given.hashes <= buffers.hashes.size());
  }
  for (const model::Use& use : buffers.uses) {
    REQUIRE(is_optional_row(use.buffer, buffers.rows.end_id()));
    REQUIRE(use.address + use.bytes >= use.address);
  }
  for (const model::Buffer& buffer : buffers.rows) {
    REQUIRE(is_optional_row(buffer.within, buffers.rows.end_id()));
    REQUIRE(is_optional_row(buffer.stack, process.stacks.size()));
    REQUIRE(is_optional_row(buffer.first_use, process.calls.end_id()));
  }
  return "";
}

std::string check_calls(const Process& process) {
  const model::Calls& calls = process.calls;
  REQUIRE(std::is_sorted(calls.start.begin(), calls.start.end()));
  model::Table<model::ThreadId, model::Time> thread_free(process.threads.size());
  for (const CallId call : calls.ids()) {
    REQUIRE(is_interval(calls.start[call], calls.end[call]));
    REQUIRE(calls.thread[call] < process.threads.end_id());
    REQUIRE(calls.api[call] < process.apis.size());
    REQUIRE(is_optional_row(calls.stream[call], process.streams.end_id()));
    REQUIRE(is_optional_row(calls.stack[call], process.stacks.size()));
    REQUIRE(is_optional_row(calls.record[call], call));
    REQUIRE(calls.record[call] == kNone || process.api_kind(calls.record[call]) == model::ApiKind::EventRecord);
    REQUIRE(calls.start[call] >= thread_free[calls.thread[call]]);
    thread_free[calls.thread[call]] = calls.end[call];
  }
  return "";
}

std::string check_intervals(const Process& process) {
  const auto by_start = [](const auto& a, const auto& b) { return a.start < b.start; };
  REQUIRE(std::is_sorted(process.ranges.begin(), process.ranges.end(), by_start));
  REQUIRE(std::is_sorted(process.overheads.begin(), process.overheads.end(), by_start));
  REQUIRE(std::is_sorted(process.captures.begin(), process.captures.end(), by_start));
  for (const auto& it : process.ranges) REQUIRE(is_interval(it.start, it.end) && it.thread < process.threads.end_id());
  for (const auto& it : process.overheads)
    REQUIRE(is_interval(it.start, it.end) && it.thread < process.threads.end_id());
  for (const auto& it : process.migrations)
    REQUIRE(is_interval(it.start, it.end) && it.device < process.devices.size());
  for (const auto& it : process.migrations) {
    REQUIRE(it.buffer == kNone || (it.buffer < process.buffers.rows.end_id() &&
                                   process.buffers.rows[it.buffer].kind == model::BufferKind::Managed));
  }
  for (const auto& it : process.captures) REQUIRE(is_interval(it.start, it.end));
  return "";
}

std::string check_host(const Process& process) {
  const model::Host& host = process.host;
  const model::HostSpan* last = nullptr;
  for (const model::HostSpan& span : host.spans) {
    REQUIRE(is_interval(span.start, span.end) && span.thread < process.threads.end_id());
    REQUIRE(is_optional_row(span.stack, process.stacks.size()) && span.blocked_in < process.strings.size());
    REQUIRE(span.holder == kNone || (span.holder < process.threads.end_id() && span.state == model::HostState::Gil));
    REQUIRE(span.samples == 0 || (host.period > 0 && span.samples <= model::kMaxTime / host.period));
    REQUIRE(!last || last->thread < span.thread || (last->thread == span.thread && last->end <= span.start));
    last = &span;
  }
  REQUIRE(std::is_sorted(host.children.begin(), host.children.end(), [](auto& a, auto& b) { return a.time < b.time; }));
  for (const model::ChildSample& child : host.children)
    REQUIRE(is_interval(0, child.time) && is_interval(0, child.cpu_ns) && child.name < process.strings.size());
  REQUIRE(host.bystanders <= process.threads.size());
  for (const model::ThreadId thread : process.calls.thread) REQUIRE(thread.row() < process.traced_threads());
  for (const model::Range& range : process.ranges) REQUIRE(range.thread.row() < process.traced_threads());
  return "";
}

std::string check_profiler(const Process& process) {
  const model::Profiler& profiler = process.profiler;
  for (const model::ProfilerEvents* events : {&profiler.operators, &profiler.python_calls}) {
    REQUIRE(events->starts.empty() || events->starts.size() == process.threads.size());
    REQUIRE(events->nesting_ns.value_or(0) >= 0);
    for (const auto& starts : events->starts) REQUIRE(std::is_sorted(starts.begin(), starts.end()));
  }
  for (std::size_t row = 1; row < profiler.steps.size(); ++row)
    REQUIRE(profiler.steps[row - 1].end <= profiler.steps[row].start);
  return "";
}

std::string check_tables(const Process& process) {
  for (Index id = 0; id < process.strings.size(); ++id)
    REQUIRE(as_valid_utf8(process.strings[id]) == process.strings[id]);
  for (const std::string& warning : process.warnings) REQUIRE(as_valid_utf8(warning) == warning);
  for (Index row = 1; row < process.devices.size(); ++row)
    REQUIRE(process.devices[row - 1].id < process.devices[row].id);
  for (const model::Stream& stream : process.streams) {
    REQUIRE(stream.device < process.devices.size() && stream.context < process.streams.size());
  }
  for (const model::GraphNode& node : process.graph_nodes) {
    for (const Index source : node.predecessors) REQUIRE(source < process.graph_nodes.size());
  }
  for (const model::Stack& stack : process.stacks) {
    for (const model::Frame& frame : stack) {
      REQUIRE(is_optional_row(frame.module, process.modules.size()));
      REQUIRE(frame.function < process.strings.size() && frame.file < process.strings.size());
    }
  }
  return "";
}

}  // namespace

std::string broken_invariant(const Process& process) {
  for (const auto check :
       {check_tables, check_operations, check_buffers, check_calls, check_intervals, check_host, check_profiler}) {
    if (std::string broken = check(process); !broken.empty()) return broken;
  }
  return "";
}

}  // namespace whywait::import::test

#undef REQUIRE
