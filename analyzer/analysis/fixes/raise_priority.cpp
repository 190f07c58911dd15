// sm_capacity: a higher priority lets a light stream in between the waves of a kernel that fills the GPU.
#include <algorithm>

#include "analyzer/analysis/fixes/editing.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

struct Load {
  double work = 0;      // On the SMs.
  double in_waves = 0;  // Of that, by kernels of several waves.
  OpId heaviest = kNone;
};

std::map<StreamId, Load> loads_by_stream(const Evidence& evidence) {
  std::map<StreamId, Load> loads;
  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& op : scene.ops) {
      if (!uses_sms(op.kind)) continue;
      Load& load = loads[op.stream];
      load.work += scene.weight * op.work * op.shape.slots;
      if (op.shape.waves < 2) continue;
      load.in_waves += scene.weight * op.work;
      if (load.heaviest == kNone || evidence.graph.ops.duration(op.op) > evidence.graph.ops.duration(load.heaviest))
        load.heaviest = op.op;
    }
  }
  return loads;
}

/// For each light stream, the longest kernel of a stream that it has to queue behind.
std::map<StreamId, OpId> light_streams(const Evidence& evidence) {
  const auto& streams = evidence.graph.process.streams;
  const std::map<StreamId, Load> loads = loads_by_stream(evidence);
  std::map<Index, const Load*> heaviest;  // By context.
  for (const auto& [stream, load] : loads) {
    const Load*& known = heaviest[streams[stream].context];
    if (known == nullptr || load.in_waves > known->in_waves) known = &load;
  }
  std::map<StreamId, OpId> light;
  for (const auto& [stream, load] : loads) {
    const Load& heavy = *heaviest[streams[stream].context];
    if (heavy.heaviest == kNone || 2 * load.work > heavy.in_waves) continue;
    const model::Stream& rival = streams[evidence.graph.ops.stream[heavy.heaviest]];
    if (streams[stream].priority.value_or(0) >= rival.priority.value_or(0)) light[stream] = heavy.heaviest;
  }
  return light;
}

Advice advise_priority(const Graph& graph, std::span<const Part> parts) {
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const StreamId stream = graph.ops.stream[worst.waiter];
  const std::string waiter = describe_op(process, worst.waiter);
  std::string diagnosis = worst.when.length() > 0 ? format("{} was ready but waited {} for free SMs", waiter,
                                                           duration_text(worst.when.length()))
                                                  : format("{} would wait for free SMs", waiter);
  diagnosis += format(": {} has {} of blocks, and without a higher priority all of them go first.",
                      describe_op(process, worst.blocker),
                      count_text(static_cast<std::uint64_t>(graph.geometry.of(worst.blocker).waves), "wave"));
  if (graph.ops.kind[worst.waiter] == model::OpKind::D2D)
    diagnosis += " A copy within the device needs SMs like any kernel.";
  const CallId after = first_call_from(process, worst.when.end);
  if (after > CallId(0) && graph.stood_still(after - 1) && graph.ops.stream[graph.host.blocker[after - 1]] == stream) {
    diagnosis += format(" {} turns that wait into host time.", describe_call(process, after - 1));
  }
  std::string names = stream_label(process, stream);
  if (parts.size() > 1) names += format(" and {}", count_text(parts.size() - 1, "other"));
  const model::StreamKind kind = process.streams[stream].kind;
  // The new stream keeps the old one's implicit order with the default stream.
  const bool blocking = kind == model::StreamKind::Blocking;
  const std::string cuda = format(
      "cudaDeviceGetStreamPriorityRange(&least, &greatest);\ncudaStreamCreateWithPriority(&stream, {}, greatest);",
      blocking ? "cudaStreamDefault" : "cudaStreamNonBlocking");
  const std::string driver =
      format("cuCtxGetStreamPriorityRange(&least, &greatest);\ncuStreamCreateWithPriority(&stream, {}, greatest);",
             blocking ? "CU_STREAM_DEFAULT" : "CU_STREAM_NON_BLOCKING");
  const std::string cupy =
      format("stream = cupy.cuda.Stream(non_blocking={}, priority=-1)", blocking ? "False" : "True");
  Advice advice{format("Give {} a higher priority", names), diagnosis,
                snippet(graph, graph.ops.call[worst.waiter],
                        {cuda.c_str(), driver.c_str(), "stream = torch.cuda.Stream(priority=-1)", cupy.c_str()})};
  if (kind == model::StreamKind::LegacyDefault) {
    advice.headline = format("Move the work of {} to a higher priority", names);
    advice.assumes =
        "The default stream cannot have a priority, so all of its work moves, and events replace any implicit order "
        "that it relies on.";
  } else if (!process.streams[stream].priority) {
    advice.assumes = "The streams have the same priority now, and this one keeps its flags; this trace tells neither.";
  }
  return advice;
}

}  // namespace

void propose_priority(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Graph& graph = evidence.graph;
  const std::map<StreamId, OpId> light = light_streams(evidence);
  PartList parts(graph);

  for (const Scene& scene : evidence.scenes) {
    for (const SceneOp& op : scene.ops) {
      const auto rival = light.find(op.stream);
      if (rival == light.end() || !uses_sms(op.kind) || op.call == kNone ||
          (graph.ops.flags[op.op] & model::kFromGraph) != 0)
        continue;
      const Wait& wait = graph.waits[op.op];
      const bool held = wait.held == Cause::SmCapacity && wait.holder != kNone;
      const SeenWait seen{
          {held ? wait.at_head : wait.released, wait.released}, op.op, held ? wait.holder : rival->second};
      parts.add(op.stream.row(), scene, seen, {graph.ops.call[op.op]});
    }
  }
  const auto apply = [](Scene& scene, const Keys& keys) {
    for (SceneOp& op : scene.ops) {
      if (keys.contains(op.stream.row())) op.priority = std::numeric_limits<int>::min();
    }
  };
  fixes.push_back({Cause::SmCapacity, "raise_priority", false, parts.take(), apply,
                   [&graph](std::span<const Part> kept) { return advise_priority(graph, kept); }});
}

}  // namespace whywait::analysis
