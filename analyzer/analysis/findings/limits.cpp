#include "analyzer/analysis/findings/limits.hpp"

#include <algorithm>

#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr double kMuchAnchored = 0.1;
constexpr double kContended = 0.1;  // The share of issuing calls that overlap another thread's.

bool name_unfinished(const Graph& graph, Result& result) {
  OpId first = kNone;
  std::uint64_t later = 0;
  for (const OpId op : graph.ops.ids()) {
    if (!graph.ops.is_unfinished(op)) continue;
    if (first == kNone) {
      first = op;
    } else {
      ++later;
    }
  }
  if (first == kNone) return false;
  result.warnings.push_back(format("{} never ended{}.", describe_op(graph.process, first),
                                   later == 0 ? "" : format(", nor did {}", count_text(later, "later operation"))));
  return true;
}

void name_missing_facts(const Graph& graph, std::vector<std::string>& limits) {
  const model::Process& process = graph.process;
  const auto& ops = graph.ops;
  const bool several_streams =
      std::any_of(ops.stream.begin(), ops.stream.end(), [&](StreamId stream) { return stream != ops.stream.front(); });
  if (several_streams &&
      std::all_of(ops.channel.begin(), ops.channel.end(), [](Index channel) { return channel == kNone; })) {
    limits.emplace_back(
        "This trace has no hardware queues, so a wait for a shared_channel shows as copy_engine, event_wait or "
        "unknown.");
  }
  if (const auto count = graph.dependencies.unlinked_waits; count > 0) {
    limits.push_back(
        format("{} no link to an event, so event_wait is inferred from timing and narrowing those waits is not tried.",
               count_text(count, "stream wait has", "stream waits have")));
  }
  const auto unknown_kind = [&](StreamId stream) { return process.streams[stream].kind == model::StreamKind::Unknown; };
  if (several_streams && std::any_of(ops.stream.begin(), ops.stream.end(), unknown_kind)) {
    const bool has_priorities =
        std::ranges::any_of(process.streams, [](const model::Stream& stream) { return stream.priority.has_value(); });
    limits.emplace_back(has_priorities
                            ? "Stream flags are missing, so default_stream waits are not told from other waits."
                            : "Stream flags and priorities are missing, so default_stream waits are not told from "
                              "other waits, and equal "
                              "priority is assumed.");
  }
  if (std::any_of(process.devices.begin(), process.devices.end(),
                  [](const model::Device& device) { return !device.sm_count; })) {
    limits.emplace_back(
        "Device properties are missing, so sm_capacity is not detected, and every kernel is taken to fill the GPU.");
  }
  if (std::any_of(process.devices.begin(), process.devices.end(),
                  [](const model::Device& device) { return !device.copy_engines; })) {
    limits.emplace_back(
        "The number of copy engines is missing, so the two directions are taken to be able to overlap.");
  }
  if (const auto count = graph.dependencies.graph_ops_without_edges; count > 0) {
    limits.push_back(
        format("The edges of {} are not recorded, so each is taken to follow the node that ended last before it.",
               count_text(count, "graph operation")));
  }
}

void name_unmodelled_work(const Graph& graph, const Window& window, std::vector<std::string>& limits) {
  const model::Process& process = graph.process;
  std::uint64_t hidden = 0, programmatic = 0, pooled = 0;
  CallId example = kNone;
  const Interval hull = window.all.hull();
  for (CallId call = first_call_from(process, hull.start);
       call < graph.calls.end_id() && graph.calls.start[call] < hull.end; ++call) {
    if ((graph.calls.flags[call] & model::kCaptured) != 0) continue;
    programmatic += (graph.calls.flags[call] & model::kProgrammatic) != 0;
    pooled += process.api_kind(call) == model::ApiKind::PoolAlloc;
    if (is_hidden_work(process.api_kind(call)) && hidden++ == 0) example = call;
  }
  if (hidden > 0) {
    limits.push_back(
        format("{}, such as {}, put work in a stream that leaves no record (a host callback, a prefetch or a memory "
               "operation). Its time is inferred from what waits for it.",
               count_text(hidden, "call"), describe_call(process, example)));
  }
  if (programmatic > 0) {
    limits.push_back(
        format("{} programmatic dependent launch. The replay counts such a kernel from the end of the one before it.",
               count_text(programmatic, "kernel uses", "kernels use")));
  }
  if (pooled > 0 && process.streams.size() > 2 && !process.buffers.recorded) {
    limits.emplace_back(
        "A memory pool that reuses a block across streams makes them wait for each other without a record. This trace "
        "has no buffers to show that, so such a wait is unknown.");
  }
  double migrated = 0;
  bool migrates = false;
  for (const model::Migration& migration : process.migrations) {
    if (!window.all.touches({migration.start, migration.end})) continue;
    migrates = true;
    migrated += static_cast<double>(migration.bytes);
  }
  if (migrates) {
    limits.push_back(
        format("Managed memory {}. A kernel's time in the figures includes its page faults; the critical "
               "path and the predictions set them apart.",
               migrated > 0 ? format("migrated ({})", bytes_text(migrated)) : "was first touched on the GPU"));
  }
}

bool threads_contend(const Graph& graph, const Replay& replay) {
  double issuing = 0, overlapping = 0;
  for (const Program& program : replay.programs()) {
    Time busy_until = -model::kMaxTime;
    for (const CallId call : calls_in(graph.process, program.stretch.issue)) {
      if (graph.order.ops_of(call).empty()) continue;
      ++issuing;
      overlapping += graph.calls.start[call] < busy_until;
      busy_until = std::max(busy_until, graph.calls.end[call]);
    }
  }
  return overlapping > kContended * issuing;
}

}  // namespace

void state_limits(const Graph& graph, const Window& window, const Replay& replay, Result& result) {
  const bool unfinished = name_unfinished(graph, result);
  name_missing_facts(graph, result.limits);
  name_unmodelled_work(graph, window, result.limits);
  const model::Source source = graph.process.identity.source;
  result.tracer_cost_measured = graph.process.tracer_cost.has_value();
  if (threads_contend(graph, replay)) {
    result.untraced_trusted = false;
    result.limits.emplace_back(
        "Threads contend for the driver, which tracing makes worse by an amount that cannot be measured: the untraced "
        "time is a rough estimate.");
  }
  if (source == model::Source::Kineto) {
    result.untraced_trusted = false;
    result.limits.emplace_back(
        "The PyTorch profiler can double the host's time. Predictions leave out an estimate of that, so they are rough "
        "where the host sets the pace; the recorded times include it.");
  }
  if (result.replay.anchored > kMuchAnchored && !unfinished) {
    result.limits.push_back(format(
        "For {} of the time ready work waits for something that is not in the trace, most often another process on the "
        "same GPU or operations that were not recorded. No fix shrinks those waits, so gains are understated.",
        percent_text(result.replay.anchored)));
  }
  if (result.replay.error > kWorstReplayError) {
    result.limits.push_back(
        format("The replay misses this recording by {}, so no fix is predicted.", percent_text(result.replay.error)));
  }
}

}  // namespace whywait::analysis
