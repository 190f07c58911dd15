// sm_capacity: a higher priority lets a light stream in between the waves of a kernel that fills the GPU.
#include <algorithm>

#include "analyzer/analysis/fixes/beyond_sample.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::Library;

/// For each light stream, the longest kernel of a stream that it has to queue behind.
using Rivals = std::map<StreamId, OpId>;

struct Load {
  double work = 0;      // On the SMs.
  double in_waves = 0;  // Of that, by kernels of several waves.
  OpId heaviest = kNone;
};

Rivals find_rivals(const Evidence& evidence) {
  const Graph& graph = evidence.graph;
  std::map<StreamId, Load> loads;
  for (const Program& program : evidence.programs) {
    for (const GpuWork& work : program.works) {
      if (!uses_sms(work.kind) || work.op == kNone) continue;
      Load& load = loads[graph.ops.stream[work.op]];
      load.work += program.weight * work.duration * work.shape.slots;
      if (work.shape.waves < 2) continue;
      load.in_waves += program.weight * work.duration;
      if (load.heaviest == kNone || graph.ops.duration(work.op) > graph.ops.duration(load.heaviest))
        load.heaviest = work.op;
    }
  }
  const auto& streams = graph.process.streams;
  std::map<Index, const Load*> heaviest;  // By context.
  for (const auto& [stream, load] : loads) {
    const Load*& known = heaviest[streams[stream].whole_context()];
    if (known == nullptr || load.in_waves > known->in_waves) known = &load;
  }
  Rivals rivals;
  for (const auto& [stream, load] : loads) {
    const Load& heavy = *heaviest[streams[stream].whole_context()];
    if (heavy.heaviest == kNone || &heavy == &load || load.work > kLightStream * heavy.in_waves) continue;
    if (partition_of(graph.process, stream).reached_by(partition_of(graph.process, graph.ops.stream[heavy.heaviest])) ==
        0)
      continue;
    if (streams[stream].priority.value_or(0) >= streams[graph.ops.stream[heavy.heaviest]].priority.value_or(0))
      rivals[stream] = heavy.heaviest;
  }
  return rivals;
}

/// Whether nothing can be put above the rival, so that it has to come down.
bool at_the_top(const Graph& graph, OpId rival) {
  const int priority = graph.process.streams[graph.ops.stream[rival]].priority.value_or(0);
  return priority < 0 &&
         priority <= graph.hardware.gpu(graph.process.device_of(rival)).greatest_priority.value_or(priority);
}

/// For each stream, a step that shows who made it: a library that has streams of its own, or else the user.
std::map<StreamId, StepId> find_makers(const Program& program) {
  const auto rank = [&](StepId id) {
    const Library library = program.steps[id].caller.library;
    // PyTorch runs a blocking collective on the user's stream, so the process group's is one that has nothing else.
    return library == Library::None ? 0 : library == Library::ProcessGroup ? 1 : library < Library::Mpi ? 2 : 3;
  };
  std::map<StreamId, StepId> makers;
  for (const GpuWork& work : program.works) {
    if (program.steps[work.step].kind != StepKind::Issue || program.steps[work.step].graph != InGraph::No ||
        !program.streams[work.stream].name.empty())
      continue;
    StepId& maker = makers.try_emplace(program.streams[work.stream].recorded, work.step).first->second;
    if (rank(work.step) < rank(maker)) maker = work.step;
  }
  return makers;
}

/// FSDP makes these itself, and has no option for their priority.
std::set<StreamId> find_streams_of_fsdp(const Graph& graph, const Program& program,
                                        const std::map<StreamId, StepId>& makers) {
  std::set<StreamId> streams;
  for (const GpuWork& work : program.works) {
    const StreamId stream = program.streams[work.stream].recorded;
    if (work.kind == model::OpKind::Collective && makers.contains(stream) && !streams.contains(stream) &&
        !is_librarys(program.steps[makers.at(stream)]) &&
        is_made_in(graph.process, program.steps[work.step].call,
                   "unshard foreach_all_gather foreach_reduce _reduce_grad"))
      streams.insert(stream);
  }
  return streams;
}

void prioritize(Proposal& out, const Rivals& rivals) {
  const Graph& graph = out.graph;
  const Program& program = out.program;
  const std::map<StreamId, StepId> makers = find_makers(program);
  const std::set<StreamId> fsdps = find_streams_of_fsdp(graph, program, makers);
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.kind != StepKind::Issue || step.graph != InGraph::No || !uses_sms(program.work_of(id)->kind)) continue;
    const OpId op = program.work_of(id)->op;
    const auto rival = rivals.find(graph.ops.stream[op]);
    if (rival == rivals.end() || !makers.contains(rival->first) || fsdps.contains(rival->first)) continue;
    const Wait& wait = graph.waits[op];
    const bool held = wait.held == Cause::SmCapacity && wait.holder != kNone;
    const SeenWait seen{{held ? wait.at_head : wait.released, wait.released}, op, held ? wait.holder : rival->second};
    out.add(rival->first.row(), {&id, 1}, seen, [&](Edit& edit) {
      const StreamId heavy = graph.ops.stream[rival->second];
      int to_beat = graph.process.streams[heavy].priority.value_or(0);
      if (at_the_top(graph, rival->second) && makers.contains(heavy)) edit.set_priority(makers.at(heavy), to_beat = 0);
      if (graph.process.streams[rival->first].priority.value_or(0) >= to_beat)
        edit.set_priority(makers.at(rival->first), to_beat - 1);
    });
  }
}

Advice advise_priority(const Evidence& evidence, const Rivals& rivals, std::span<const Part> parts) {
  const Graph& graph = evidence.graph;
  const model::Process& process = graph.process;
  const SeenWait& worst = parts.front().worst;
  const StreamId stream = graph.ops.stream[worst.waiter];
  const std::string waiter = describe_op(process, worst.waiter);
  std::string diagnosis = worst.when.length() > 0 ? format("{} was ready but waited {} for free SMs", waiter,
                                                           duration_text(worst.when.length()))
                                                  : format("{} would wait for free SMs", waiter);
  diagnosis += format(": {} has {} of blocks, and without a higher priority all of them go first.",
                      describe_op(process, worst.blocker),
                      count_text(static_cast<std::uint64_t>(graph.hardware.shape_of(worst.blocker).waves), "wave"));
  if (graph.ops.kind[worst.waiter] == model::OpKind::D2D)
    diagnosis += " A copy within the device needs SMs like any kernel.";
  const CallId after = first_call_from(process, worst.when.end);
  if (after > CallId(0) && graph.stood_still(after - 1) && graph.ops.stream[graph.host.blocker[after - 1]] == stream)
    diagnosis += format(" {} turns that wait into host time.", describe_call(process, after - 1));
  std::string names = stream_label(process, stream);
  if (const std::size_t others = parts.size() - 1 + count_unsampled_streams(evidence, parts); others > 0)
    names += format(" and {}", count_text(others, "other"));
  if (process.streams[stream].parent != kNone)
    diagnosis +=
        " To keep a stream in its green context, give the priority to the call that makes it now, such as "
        "cuGreenCtxStreamCreate.";

  if (const OpId rival = rivals.at(stream); at_the_top(graph, rival)) {
    return {format("Lower the priority of {}", stream_label(process, graph.ops.stream[rival])),
            format("{} Its stream has the greatest priority, so {} cannot be put above it.", diagnosis, names)};
  }
  const auto is_process_groups = [&, callers = Callers(process)](const Part& part) {
    const CallId call = graph.ops.call[part.worst.waiter];
    return call != kNone && callers.of(call, part.worst.waiter).library == Library::ProcessGroup;
  };
  if (std::any_of(parts.begin(), parts.end(), is_process_groups)) {
    return {format("Give {} a higher priority, the process group's by is_high_priority_stream", names), diagnosis};
  }
  if (process.streams[stream].kind == model::StreamKind::LegacyDefault)
    return {format("Move the work of {} to a higher priority", names),
            diagnosis + " The default stream cannot have one."};
  return {format("Give {} a higher priority", names), diagnosis,
          process.streams[stream].priority
              ? ""
              : "The streams have the same priority now, and this one keeps its flags; this trace tells neither."};
}

}  // namespace

void propose_priority(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Rivals rivals = find_rivals(evidence);
  if (rivals.empty()) return;
  fixes.push_back({Cause::SmCapacity, "raise_priority", [rivals](Proposal& out) { prioritize(out, rivals); },
                   [=](auto parts) { return advise_priority(evidence, rivals, parts); }});
}

}  // namespace whywait::analysis
