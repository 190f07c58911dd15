// default_stream: give each worker thread a stream, where all of them issue into the legacy default stream.
// Workers that run the same kernels at the same time, and each wait for their own, reach that stream in an order that
// changes from run to run. Only that order is cut: each thread keeps its own, and other threads keep theirs with all.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/window/stretches.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostWorkers = 256;

bool on_default_stream(const Graph& graph, const SceneOp& op) {
  return graph.process.streams[op.stream].kind == model::StreamKind::LegacyDefault;
}

std::set<ThreadId> find_workers(const Graph& graph, const Scene& scene) {
  struct Activity {
    std::set<model::StringId> kernels;
    std::vector<Interval> pending;  // From an issue until the wait that follows it returns.
    Time issued = kNoWork;
  };
  std::map<ThreadId, Activity> threads;
  for (const SceneCall& row : scene.calls) {
    Activity& thread = threads[graph.calls.thread[row.call]];
    const Index op = scene.find_op(graph.order.op_of(row.call));
    if (op != kNone && on_default_stream(graph, scene.ops[op]) && editable(graph, row.call)) {
      if (is_kernel(scene.ops[op].kind)) thread.kernels.insert(graph.ops.name[scene.ops[op].op]);
      if (thread.issued == kNoWork) thread.issued = graph.calls.start[row.call];
    }
    if (graph.host.blocks[row.call] != Blocks::Never && thread.issued != kNoWork)
      thread.pending.push_back({std::exchange(thread.issued, kNoWork), graph.calls.end[row.call]});
  }
  std::map<std::set<model::StringId>, std::vector<std::pair<Interval, ThreadId>>> by_kernels;
  for (const auto& [thread, activity] : threads) {
    for (const Interval& when : activity.pending) by_kernels[activity.kernels].emplace_back(when, thread);
  }
  by_kernels.erase(std::set<model::StringId>{});
  std::set<ThreadId> workers;
  for (auto& [kernels, pending] : by_kernels) {
    std::sort(pending.begin(), pending.end(),
              [](const auto& a, const auto& b) { return a.first.start < b.first.start; });
    auto latest = pending.front();
    for (const auto& next : pending) {
      if (next.first.start < latest.first.end && next.second != latest.second)
        workers.insert({next.second, latest.second});
      if (next.first.end > latest.first.end) latest = next;
    }
  }
  return workers.size() <= kMostWorkers ? workers : std::set<ThreadId>{};
}

/// The thread that issued the operation, if that is a worker and the stream is the default one; otherwise kNone.
ThreadId worker_of(const Graph& graph, const std::set<ThreadId>& workers, const SceneOp& op) {
  if (op.call == kNone || !on_default_stream(graph, op)) return kNone;
  const ThreadId thread = graph.calls.thread[graph.ops.call[op.op]];
  return workers.contains(thread) ? thread : kNone;
}

/// Workers contend for the shared stream's lock and for the context's, in shares that a trace does not show.
void ease_contention(const Graph& graph, const std::set<ThreadId>& workers, Scene& scene) {
  CallEdits edits(scene);
  for (Index row = 0; row < scene.calls.size(); ++row) {
    const SceneCall& call = scene.calls[row];
    if (graph.host.cause[call.call] == Cause::DriverLock && workers.contains(graph.calls.thread[call.call]))
      edits.cap_cost(row, std::max(scene.lags.call, call.cost * scene.assumptions.pick(0.5, 1, 0)));
  }
  edits.finish();
}

void split_by_thread(const Graph& graph, Scene& scene) {
  const std::set<ThreadId> workers = find_workers(graph, scene);
  if (workers.empty()) return;
  ease_contention(graph, workers, scene);
  // Per operation, its stream's last one of each worker so far; under kNone, the last one that is no worker's.
  using Tails = std::map<ThreadId, Index>;
  std::map<StreamId, Tails> streams;
  std::vector<Tails> tails_at(scene.ops.size());
  for (Index row = 0; row < scene.ops.size(); ++row) {
    Tails& tails = streams[scene.ops[row].stream];
    const ThreadId worker = worker_of(graph, workers, scene.ops[row]);
    if (worker == kNone) tails.clear();
    tails[worker] = row;
    if (worker != kNone) tails_at[row] = tails;
  }

  std::vector<Tie> ties;
  for (const Tie& old : scene.ties) {
    const bool from_op = joins_ops(old.kind) || blocks_call(old.kind);
    if (!from_op || from_start(old.kind) || tails_at[old.from].empty()) {
      ties.push_back(old);
      continue;
    }
    ThreadId waiter = kNone;
    if (joins_ops(old.kind)) {
      if (scene.ops[old.to].stream == scene.ops[old.from].stream) waiter = worker_of(graph, workers, scene.ops[old.to]);
    } else if (const CallId call = scene.calls[old.to].call; graph.host.blocks[call] != Blocks::OnContext) {
      waiter = workers.contains(graph.calls.thread[call]) ? graph.calls.thread[call] : kNone;
    }
    for (const auto& [worker, tail] : tails_at[old.from]) {
      if (waiter == kNone || worker == waiter || worker == kNone)
        ties.push_back({tail, old.to, old.via, old.lag, old.kind});
    }
  }
  scene.ties = std::move(ties);
}

Advice advise_per_thread(const Graph& graph, const SeenWait& worst) {
  const model::Process& process = graph.process;
  const auto thread_of = [&](OpId op) { return process.threads[graph.calls.thread[graph.ops.call[op]]].id; };
  return {
      "Give each thread a stream of its own",
      format("Threads that name no stream all share the legacy default stream, which runs one thing at a time: {} "
             "of thread {} waited {} behind {} of thread {}.",
             describe_op(process, worst.waiter), thread_of(worst.waiter), duration_text(worst.when.length()),
             describe_op(process, worst.blocker), thread_of(worst.blocker)),
      snippet(graph, worst.call,
              {"nvcc --default-stream per-thread ...\n// or name cudaStreamPerThread, in launches, copies and syncs",
               "cuLaunchKernel(..., CU_STREAM_PER_THREAD, ...);  // and in copies and syncs",
               "stream = torch.cuda.Stream()  # in each thread\nstream.wait_stream(torch.cuda.default_stream())\nwith "
               "torch.cuda.stream(stream): ...",
               "CUPY_CUDA_PER_THREAD_DEFAULT_STREAM=1"}),
      "No thread, the main one included, hands a buffer to another before it has waited for its own work on it."};
}

}  // namespace

void propose_per_thread_streams(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  if (graph.process.threads.size() < 2) return;
  PartList parts(graph);
  for (const Scene& scene : evidence.scenes) {
    const std::set<ThreadId> workers = find_workers(graph, scene);
    for (const SceneOp& op : scene.ops) {
      const Wait& wait = graph.waits[op.op];
      const auto worker = worker_of(graph, workers, op);
      const auto blocker = scene.find_op(wait.dependency);
      const ThreadId other = blocker == kNone ? kNone : worker_of(graph, workers, scene.ops[blocker]);
      if (worker == kNone || other == kNone || other == worker) continue;
      const CallId call = graph.ops.call[op.op];
      parts.add(0, scene, {{wait.issued, wait.ready}, op.op, wait.dependency, call}, {call});
    }
  }
  fixes.push_back({Cause::DefaultStream, "per_thread_streams", true, parts.take(),
                   [&graph](Scene& scene, const Keys&) { split_by_thread(graph, scene); },
                   [&graph](std::span<const Part> kept) { return advise_per_thread(graph, kept.front().worst); }});
}

}  // namespace whywait::analysis
