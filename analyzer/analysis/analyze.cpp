#include "analyzer/analysis/analyze.hpp"

#include <future>

#include "analyzer/analysis/findings/explanation.hpp"
#include "analyzer/analysis/findings/failures.hpp"
#include "analyzer/analysis/findings/iteration_times.hpp"
#include "analyzer/analysis/findings/limits.hpp"
#include "analyzer/analysis/findings/predictions.hpp"
#include "analyzer/analysis/findings/subject.hpp"
#include "analyzer/analysis/findings/verdict.hpp"
#include "analyzer/analysis/metrics/blocking_sites.hpp"
#include "analyzer/analysis/metrics/path_shares.hpp"
#include "analyzer/analysis/metrics/sketch.hpp"
#include "analyzer/analysis/metrics/transfers.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/analysis/safety/unordered_writes.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/side_by_side.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

const model::Process& with_operations(const model::Process& process) {
  if (process.ops.size() > 0) return process;
  throw model::InputError(
      format("{} holds no GPU activity{}", process.identity.path,
             process.untimed.empty() ? "" : " with times: the run failed, as `whywait report` shows"));
}

/// What holds without a single operation's times.
Result begin_result(const model::Process& process, const Scope& scope) {
  Result result{.identity = process.identity,
                .origin_ns = process.origin_ns,
                .complete = process.complete,
                .lost_records = process.lost_records,
                .warnings = process.warnings,
                .errors = list_failed_calls(process),
                .scope = scope,
                .verdict = judge_failure(process).value_or(Verdict{})};
  for (Index index = 0; index < process.devices.size(); ++index)
    result.devices.push_back({index, process.devices[index]});
  return result;
}

void measure_window(const Window& window, const IntervalSet& steady, Result& result) {
  const bool ranged = !result.scope.range.empty();
  result.phases = window.phases;
  result.window = window.all.parts();
  result.window_ns = window.all.length();
  result.startup_ns = ranged ? window.startup.length() : window.all.within(window.startup);
  result.steady_ns = steady.length();
  result.steady = steady.parts();
  result.idle_ns = std::max<Time>(0, result.window_ns - result.steady_ns - (ranged ? 0 : result.startup_ns));
  result.range_count = window.range_count;
}

void measure_path(const Graph& graph, const IntervalSet& steady, Result& result, Detail* detail) {
  HostTimeTally host(graph, detail == nullptr ? nullptr : &detail->host_time);
  measure_critical_path(graph, steady, host, result);
  result.host_time = host.finish(result.steady_ns);
}

void measure_devices(const Graph& graph, const Window& window, const IntervalSet& steady, Result& result,
                     Detail* detail) {
  for (DeviceResult& device : result.devices) {
    for (const auto& [part, figures] : {std::pair(&window.all, &device.window), {&steady, &device.steady}}) {
      measure_occupancy(graph, *part, device.device, *figures);
      measure_transfers(graph, *part, device.device, *figures);
    }
    total_waits(graph, window, device, detail);
  }
}

/// The first call does the work. Any other, of any copy and on any thread, waits for that.
std::function<void()> on_demand(std::function<void()> work) {
  return [done = std::async(std::launch::deferred, std::move(work)).share()] { done.get(); };
}

/// Also fills `replay`, which only one thread at a time may use.
Result conclude(const Graph& graph, const Window& window, std::optional<Replay>& replay, const Options& options,
                Detail* detail) {
  Result result = begin_result(graph.process, options.scope);
  const IntervalSet steady = window.steady_part();
  measure_window(window, steady, result);
  // These two are made by the first task to ask. Apart from them, each task has fields of the result to itself.
  const auto path = on_demand([&] { measure_path(graph, steady, result, detail); });
  const auto programs = on_demand([&] { replay.emplace(graph, window); });
  const auto find_fixes = [&, path, programs] {
    path();
    programs();
    if (graph.process.buffers.recorded) result.buffers_seen = replay->reader().arguments.share_looked_at();
    predict(graph, window, *replay, options.previews, result);
  };
  model::side_by_side(graph.ops.size(),
                      {programs, path, [&] { measure_devices(graph, window, steady, result, detail); }, find_fixes,
                       [&] { result.iterations = time_iterations(graph, window); },
                       [&] { result.blocking_sites = list_blocking_sites(graph, window); },
                       [&] { result.sketch = draw_sketch(graph, window); }});
  if (result.verdict.bound != Bound::Failed) result.verdict = reach_verdict(graph, window, *replay, result);
  state_limits(graph, window, *replay, result);
  return result;
}

/// A run that failed before its range had any work still has a report, on all that it did.
Window window_of(const Graph& graph, Options& options) {
  try {
    return choose_window(graph, options.scope);
  } catch (const model::InputError&) {
    if (!judge_failure(graph.process)) throw;
    return choose_window(graph, options.scope = {});
  }
}

}  // namespace

Result analyze(const model::Process& process, Options options, Detail* detail) {
  if (process.ops.size() == 0 && !process.untimed.empty()) return begin_result(process, options.scope);
  Window window;
  Graph graph(with_operations(process), [&](const Graph& unblamed) { window = window_of(unblamed, options); });
  std::optional<Replay> replay;
  Result result = conclude(graph, window, replay, options, detail);
  result.unordered_writes = find_unordered_writes(graph, *replay);
  if (detail == nullptr) return result;
  detail->blocked.resize(process.calls.size());
  for (const CallId call : process.calls.ids()) {
    const Blocks blocks = graph.host.blocks[call];
    if (graph.stood_still(call) || blocks == Blocks::Polling || blocks == Blocks::OnCall)
      detail->blocked[call] = graph.host.cause[call];
  }
  detail->blockers = std::move(graph.host.blocker);
  detail->waits = std::move(graph.waits);
  return result;
}

std::optional<Explanation> explain(const model::Process& process, const Options& options, std::string_view what) {
  Window window;
  const Graph graph(with_operations(process),
                    [&](const Graph& unblamed) { window = choose_window(unblamed, options.scope); });
  std::optional<Replay> replay;
  const Result result = conclude(graph, window, replay, options, nullptr);
  const Subject subject = find_subject(graph, window, result, what);
  return subject.op == kNone ? std::nullopt : std::optional(explain_wait(replay->reader(), result, subject));
}

}  // namespace whywait::analysis
