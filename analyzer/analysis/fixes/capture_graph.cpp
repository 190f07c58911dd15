// launch_overhead: one graph launch in place of a run of short kernels.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

#include "analyzer/analysis/replay/untrace.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

constexpr std::size_t kFewestKernels = 8;
constexpr double kShortKernel = 4;    // Times the host's time for each launch.
constexpr double kFewestRuns = 1.9;   // Two, allowing for the weights of a sample.
constexpr double kLongLoop = 1000;    // Launches: enough to cut into graphs that are each launched many times.
constexpr double kTracerDoubt = 0.1;  // Launches are what tracing slows, and its cost is known only so well.
constexpr double kBusyIssuing = 0.1;  // The share of the time below which a thread is not held up by its launches.

struct Run {
  std::vector<Index> calls;  // Of the scene.
  std::vector<double> kernels;
  std::size_t ops = 0;
  double host = 0;
  StreamId stream = kNone;
  bool branches = false;
};

bool capturable(const Graph& graph, const Scene& scene, Index row, const std::vector<bool>& blocks) {
  const CallId call = scene.calls[row].call;
  if (graph.host.cause[call] == Cause::QueueFull) return graph.process.api_kind(call) != ApiKind::GraphLaunch;
  if (blocks[row] || graph.host.cause[call] == Cause::ModuleLoad) return false;
  const ApiKind kind = graph.process.api_kind(call);
  return kind == ApiKind::Launch || kind == ApiKind::CopyAsync || kind == ApiKind::Memset ||
         kind == ApiKind::EventRecord || kind == ApiKind::StreamWaitEvent || kind == ApiKind::PoolAlloc ||
         kind == ApiKind::PoolFree || kind == ApiKind::EventQuery ||
         (scene.calls[row].cost == 0 && kind != ApiKind::GraphLaunch);
}

/// Runs of calls that never wait, and whose kernels are so short that issuing them is a good part of their time.
std::vector<Run> launch_bound_runs(const Graph& graph, const Scene& scene) {
  std::vector<bool> blocks(scene.calls.size(), false);
  for (const Tie& tie : scene.ties) {
    if (blocks_call(tie.kind)) blocks[tie.to] = true;
  }
  std::vector<Run> runs;
  std::vector<Index> run_of(scene.calls.size(), kNone);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const SceneCall& call = scene.calls[row];
    if (!capturable(graph, scene, row, blocks)) continue;
    const bool continues =
        call.previous != kNone && run_of[call.previous] != kNone && call.gap <= framework_gap(graph, call.call);
    if (!continues) runs.emplace_back();
    run_of[row] = continues ? run_of[call.previous] : static_cast<Index>(runs.size() - 1);
    runs[run_of[row]].calls.push_back(row);
    runs[run_of[row]].host += call.cost + (continues ? call.gap : 0);
  }
  for (const SceneOp& op : scene.ops) {
    if (op.call == kNone || run_of[op.call] == kNone) continue;
    Run& run = runs[run_of[op.call]];
    ++run.ops;
    run.branches |= std::exchange(run.stream, op.stream) != op.stream && run.ops > 1;

    if (is_kernel(op.kind)) run.kernels.push_back(op.work);
  }
  std::erase_if(runs, [](const Run& run) {
    return run.kernels.size() < kFewestKernels ||
           quantile(run.kernels, 0.7) > kShortKernel * run.host / static_cast<double>(run.ops);
  });
  return runs;
}

void capture(const Graph& graph, Scene& scene) {
  // On an H100 a chain of any length launches in a few microseconds, and a node follows another within one.
  const double launch = scene.assumptions.pick(6'000, 15'000, 3'000), per_node = scene.assumptions.pick(20, 300, 0);
  const double same_branch = scene.assumptions.pick(400, 1'000, 100),
               across = scene.assumptions.pick(1'200, 2'500, 400);
  std::vector<bool> captured(scene.calls.size(), false);
  CallEdits edits(scene);
  for (const Run& run : launch_bound_runs(graph, scene)) {
    for (const Index row : run.calls) {
      captured[row] = true;
      edits.unblock(row);
      const bool issues = !graph.order.ops_of(scene.calls[row].call).empty();
      scene.calls[row].cost = run.branches && issues ? kBranchingNodeCost * scene.assumptions.pick(1, 2, 0) : 0;
      if (row != run.calls.front()) scene.calls[row].gap = 0;
    }
    scene.calls[run.calls.front()].gap += launch + per_node * static_cast<double>(run.ops);
  }
  edits.finish();
  const auto in_graph = [&](Index op) { return scene.ops[op].call != kNone && captured[scene.ops[op].call]; };
  std::erase_if(scene.ties, [&](const Tie& tie) {
    return (tie.kind == TieKind::Queue && in_graph(tie.to)) || (tie.kind == TieKind::Lock && captured[tie.from]);
  });
  for (Tie& tie : scene.ties) {
    if (!joins_ops(tie.kind) || !in_graph(tie.to)) continue;
    tie.lag = std::min(tie.lag, static_cast<float>(tie.kind == TieKind::Stream ? same_branch : across));
  }
}

Advice advise_graph(const Graph& graph, const SeenWait& worst) {
  std::vector<Time> durations;
  for (CallId call = first_call_from(graph.process, worst.when.start);
       call < graph.calls.end_id() && graph.calls.start[call] < worst.when.end; ++call) {
    if (graph.calls.thread[call] != graph.calls.thread[worst.call]) continue;
    for (const OpId op : graph.order.ops_of(call)) durations.push_back(graph.ops.duration(op));
  }
  const double each =
      static_cast<double>(worst.when.length()) / static_cast<double>(std::max<std::size_t>(1, durations.size()));
  const auto typical = static_cast<double>(median(durations));
  return {
      "Capture these launches in a CUDA graph",
      format("From {} on, the thread issues {} in a row at {} each, and the typical one runs for only {}.{}",
             describe_op(graph.process, worst.blocker), count_text(durations.size(), "operation"), duration_text(each),
             duration_text(typical),
             typical < each ? " The GPU finishes it before the next arrives, so more streams cannot help." : ""),
      snippet(
          graph, worst.call,
          {"cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);  // "
           "once\nissue(stream);\ncudaStreamEndCapture(stream, &graph);\n"
           "cudaGraphInstantiate(&exec, graph);\ncudaGraphLaunch(exec, stream);  // each time",
           "cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);  // "
           "once\nissue(stream);\ncuStreamEndCapture(stream, &graph);\n"
           "cuGraphInstantiate(&exec, graph, 0);\ncuGraphLaunch(exec, stream);  // each time",
           "graph = torch.cuda.CUDAGraph()\nwith torch.cuda.graph(graph): step()  # once\ngraph.replay()  # each time; "
           "or torch.compile(mode=\"reduce-overhead\")",
           "stream.begin_capture(); step(); graph = stream.end_capture()  # once\ngraph.launch(stream)  # each time"}),
      "The same kernels run on the same buffers each time, and the host code between the launches only issues them."};
}

}  // namespace

void propose_graph(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  PartList parts(graph);
  double runs = 0, launches = 0, issuing = 0, whole = 0;
  for (const Scene& scene : evidence.scenes) {
    whole += scene.weight * static_cast<double>(scene.span.length());
    for (const Run& run : launch_bound_runs(graph, scene)) {
      runs += scene.weight;
      launches += scene.weight * static_cast<double>(run.ops);
      issuing += scene.weight * run.host;
      SeenWait seen{{graph.calls.start[scene.calls[run.calls.front()].call],
                     graph.calls.end[scene.calls[run.calls.back()].call]}};
      for (const Index row : run.calls) {
        const auto call = scene.calls[row].call;
        const auto op = graph.order.op_of(call);
        if (op == kNone || !is_kernel(graph.ops.kind[op])) continue;
        if (seen.blocker == kNone) seen.call = call, seen.blocker = op;
        seen.waiter = op;
        parts.add(0, scene, {}, {call});
      }
      if (seen.blocker != kNone) parts.add(0, scene, seen, {});
    }
  }
  // Building a graph costs more than its launches do, so it has to be launched again and again.
  if ((runs < kFewestRuns && (evidence.window.iterations.empty() || launches < kLongLoop)) ||
      issuing < kBusyIssuing * whole)
    return;
  Fix fix{Cause::LaunchOverhead,
          "capture_graph",
          false,
          parts.take(),
          [&graph](Scene& scene, const Keys&) { capture(graph, scene); },
          [&graph](std::span<const Part> kept) { return advise_graph(graph, kept.front().worst); }};
  fix.least_gain = kTracerDoubt;
  if (!fix.parts.empty() && fix.parts.front().worst.blocker != kNone) fixes.push_back(std::move(fix));
}

}  // namespace whywait::analysis
