#include "analyzer/analysis/analyze.hpp"

#include "analyzer/analysis/findings/explanation.hpp"
#include "analyzer/analysis/findings/iteration_times.hpp"
#include "analyzer/analysis/findings/limits.hpp"
#include "analyzer/analysis/findings/predictions.hpp"
#include "analyzer/analysis/findings/subject.hpp"
#include "analyzer/analysis/findings/verdict.hpp"
#include "analyzer/analysis/metrics/blocking_sites.hpp"
#include "analyzer/analysis/metrics/sketch.hpp"
#include "analyzer/analysis/metrics/transfers.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/model/error.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

const model::Process& with_operations(const model::Process& process) {
  if (process.ops.size() == 0) throw model::InputError(format("{} holds no GPU activity", process.identity.path));
  return process;
}

Result conclude(const Graph& graph, const Window& window, const Options& options, Detail* detail) {
  const model::Process& process = graph.process;
  Result result{.identity = process.identity,
                .origin_ns = process.origin_ns,
                .complete = process.complete,
                .lost_records = process.lost_records,
                .warnings = process.warnings,
                .range = options.range,
                .window = window.all.parts(),
                .window_ns = window.all.length(),
                .startup_ns = options.range.empty() ? window.all.within(window.startup) : window.startup.length(),
                .steady_ns = window.steady_part().length(),
                .range_count = window.range_count,
                .iterations = time_iterations(graph, window)};
  result.idle_ns =
      std::max<Time>(0, result.window_ns - result.steady_ns - (options.range.empty() ? result.startup_ns : 0));
  for (Index index = 0; index < process.devices.size(); ++index) {
    DeviceResult& device = result.devices.emplace_back(DeviceResult{index, process.devices[index]});
    measure_occupancy(graph, window.all, device);
    measure_transfers(graph, window.all, device);
    total_waits(graph, window, device, detail);
  }
  result.blocking_sites = list_blocking_sites(graph, window);
  result.sketch = draw_sketch(graph, window);

  const Replay replay(graph, window);
  predict(graph, window, replay, options.previews, result);
  result.verdict = reach_verdict(graph, window, replay, result);
  state_limits(graph, window, replay, result);
  return result;
}

}  // namespace

Result analyze(const model::Process& process, const Options& options, Detail* detail) {
  Graph graph(with_operations(process));
  Result result = conclude(graph, choose_window(graph, options.range), options, detail);
  if (detail == nullptr) return result;
  detail->blocked.resize(process.calls.size());
  for (const CallId call : process.calls.ids()) {
    const Blocks blocks = graph.host.blocks[call];
    if (graph.stood_still(call) || blocks == Blocks::Polling || blocks == Blocks::OnCall)
      detail->blocked[call] = graph.host.cause[call];
  }
  detail->waits = std::move(graph.waits);
  return result;
}

std::optional<Explanation> explain(const model::Process& process, const Options& options, std::string_view what) {
  const Graph graph(with_operations(process));
  const Window window = choose_window(graph, options.range);
  const Result result = conclude(graph, window, options, nullptr);
  const OpId op = find_subject(graph, window, result, what);
  return op == kNone ? std::nullopt : std::optional(explain_wait(graph, window, result, op));
}

}  // namespace whywait::analysis
