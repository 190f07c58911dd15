#include <algorithm>

#include "analyzer/analysis/edit/edit.hpp"

namespace whywait::analysis {

using model::ApiKind;
using model::OpKind;
using model::StreamKind;

Recipe Edit::issue_recipe(StepId id) const {
  const Step& step = program_.steps[id];
  if (step.kind == StepKind::Record) return Recipe::IssueRecord;
  if (step.kind == StepKind::Wait) return Recipe::IssueWait;
  if (step.kind == StepKind::Sync) return Recipe::IssueSync;
  if (step.kind != StepKind::Issue || step.call == kNone) return Recipe::IssueOther;
  const OpKind kind = program_.works[step.work].kind;
  const std::string& api = graph_.process.api_name(step.call);
  const auto says = [&](std::string_view word) { return api.find(word) != std::string::npos; };
  if (is_kernel(kind)) return Recipe::IssueKernel;
  if (step.caller.dialect == model::Dialect::Cuda && says("Symbol") && is_transfer(kind))
    return kind == OpKind::H2D ? Recipe::IssueToSymbol : Recipe::IssueFromSymbol;
  if (says("2D") || says("3D") || says("Array") || says("Batch") || says("Symbol") || kind == OpKind::Peer)
    return Recipe::IssueOther;
  return kind == OpKind::H2D   ? Recipe::IssueUpload
         : kind == OpKind::D2H ? Recipe::IssueDownload
         : kind == OpKind::D2D ? Recipe::IssueDeviceCopy
                               : Recipe::IssueMemset;
}

LocalStreamId Edit::side_stream(StepId step, std::string_view name) {
  const LocalStreamId from = program_.steps[step].stream;
  if (!may(step, Recipe::NewStream)) return from;
  const auto [side, fresh] = side_streams_.try_emplace({from, name}, program_.streams.end_id());
  if (!fresh) return side->second;
  const auto same_name = [&](const auto& other) { return other.first.second == name; };
  if (std::count_if(side_streams_.begin(), side_streams_.end(), same_name) > 1)
    write(step, {Recipe::SetPerStream, Where::Once});
  // The new stream knows nothing of what the set-up has issued.
  write(step, {Recipe::SyncDevice, Where::Once});
  write(step, {.recipe = Recipe::NewStream, .where = Where::Once, .stream = name});
  return add_stream(from, name);
}

LocalStreamId Edit::add_stream(LocalStreamId from, std::string_view name) {
  LocalStream stream = program_.streams[from];
  stream.name = name;
  stream.kind = StreamKind::NonBlocking;
  stream.priority = 0;
  return program_.streams.add(stream);
}

void Edit::rehome(StepId id, LocalStreamId stream) {
  Step& step = program_.steps[id];
  step.stream = stream;
  step.moved = loosened_ = true;
  if (step.work == kNone) return;
  GpuWork& work = program_.works[step.work];
  if (step.graph != InGraph::Branching) work.stream = stream;
  const DeviceModel& hardware = *program_.hardware;
  if (!program_.gpu_of(work).one_engine &&
      hardware.queues(program_.streams[stream].device, queue_kind(work.kind), hardware.connections()) > 1)
    work.queue = kNone;
}

bool Edit::write_move(StepId id, LocalStreamId stream) {
  Change change = naming(id, stream, issue_recipe(id), Where::Instead);
  change.event = "event";
  if (const GpuWork* work = program_.work_of(id); work != nullptr && work->device.doubled) {
    change.doubled = true;
    change.event = work->kind == OpKind::H2D ? "inputs" : "outputs";
  }
  const bool is_node = program_.steps[id].graph == InGraph::Branching;
  refused_ |= is_node;
  return !is_node && write(id, change);
}

void Edit::send_off(StepId copy, LocalStreamId stream, Delay delay) {
  refused_ |= program_.steps[copy].caller.library != model::Library::None;
  if (!write_move(copy, stream)) return;
  const bool blocked = program_.blocks(copy);
  drop_waiting(copy);
  rehome(copy, stream);
  program_.steps[copy].delay = program_.steps[program_.statement_end(copy)].delay = blocked ? delay : Delay::None;
}

void Edit::move_to_stream(StepId id, LocalStreamId stream) {
  const Step step = program_.steps[id];
  if (step.stream == stream || !write_move(id, stream)) return;
  // The recipes are asynchronous calls, so a call that blocked by its contract has its wait spelt out.
  const bool synchronous = graph_.process.api_kind(step.call) == ApiKind::Copy && step.kind == StepKind::Issue &&
                           is_transfer(program_.works[step.work].kind);
  const StepId end = program_.statement_end(id);
  if ((synchronous || end != id) && step.caller.library == model::Library::None)
    write(id, naming(id, stream, Recipe::IssueSync, Where::Instead));
  program_.steps[id].unpromised &= !synchronous;
  if (synchronous && step.awaits != Awaits::OwnWork) {
    program_.steps[id].awaits = Awaits::OwnWork;
    program_.steps[id].wake = program_.lags.wake;
  }
  for (StepId part = id; part != program_.steps[end].next; part = program_.steps[part].next) {
    if (program_.steps[part].kind != StepKind::Glue) rehome(part, stream);
  }
}

void Edit::move_to_thread_stream(StepId id) {
  const Step step = program_.steps[id];
  if (!may(id, issue_recipe(id)) || !write(id, {Recipe::ThreadStream, Where::Once})) return;
  const auto [own, fresh] = thread_streams_.try_emplace(step.thread, program_.streams.end_id());
  if (fresh) {
    LocalStream stream = program_.streams[step.stream];
    stream.name = "own";
    // PyTorch has only non-blocking streams to give.
    const bool pytorch =
        step.caller.dialect == model::Dialect::PyTorch || step.caller.dialect == model::Dialect::Triton;
    stream.kind = pytorch ? StreamKind::NonBlocking : StreamKind::Blocking;
    program_.streams.push_back(stream);
  }
  rehome(id, own->second);
  // Workers contend for the shared stream's lock and for the context's, in shares that a trace does not show.
  if (graph_.host.cause[step.call] == Cause::DriverLock)
    cap_cost(id, std::max(program_.lags.call, step.cost * DeviceModel::kContentionLeft.at(program_.outlook)));
}

void Edit::make_non_blocking(StepId step) {
  if (!write(step, {Recipe::NonBlocking, Where::Ahead})) return;
  program_.streams[program_.steps[step].stream].kind = StreamKind::NonBlocking;
  loosened_ = true;
}

void Edit::set_priority(StepId step, int priority) {
  LocalStreamId stream = program_.steps[step].stream;
  const LocalStream old = program_.streams[stream];
  Change change{.recipe = priority < old.priority ? Recipe::RaisePriority : Recipe::LowerPriority,
                .where = Where::Once,
                .blocking = old.kind == StreamKind::Blocking,
                .number = priority};
  if (old.priority == priority || !may(step, change.recipe)) return;
  if (old.kind != StreamKind::LegacyDefault) {
    if (program_.steps[step].caller.library != model::Library::ProcessGroup) change.subject = old.recorded;
    write(step, change);
  } else {
    write(step, {Recipe::SyncDevice, Where::Once});
    write(step, change);
    write(step, {.recipe = Recipe::UseStream, .where = Where::Once, .stream = "stream"});
    const LocalStreamId legacy = std::exchange(stream, program_.streams.add(old));
    program_.streams[stream].kind = StreamKind::NonBlocking;
    program_.streams[stream].name = "stream";
    for (const StepId id : program_.steps.ids()) {
      const Step& other = program_.steps[id];
      if (other.stream == legacy && other.awaits != Awaits::Context && may(id, issue_recipe(id))) rehome(id, stream);
    }
  }
  program_.streams[stream].priority = priority;
}

void Edit::share_context(StepId step) {
  const LocalStream kept = program_.streams[program_.steps[step].stream];
  const auto apart = [&](const LocalStream& stream) {
    return stream.device == kept.device && stream.whole_context != kept.whole_context;
  };
  if (!write(step, {Recipe::OneContext, Where::Once}) ||
      std::none_of(program_.streams.begin(), program_.streams.end(), apart))
    return;
  LocalStreamId legacy = kNone;
  for (const StepId id : program_.steps.ids()) {
    if (!program_.on_legacy_stream(id) || program_.streams[program_.steps[id].stream].device != kept.device) continue;
    if (legacy == kNone) legacy = program_.steps[id].stream;
    if (program_.steps[id].stream != legacy) rehome(id, legacy);
  }
  for (LocalStream& stream : program_.streams) {
    if (apart(stream)) stream.context = stream.whole_context = kept.whole_context;
  }
  for (GpuWork& work : program_.works) {
    if (work.op != kNone && graph_.waits[work.op].held == Cause::ContextSwitch) work.staging = 0;
  }
}

void Edit::set_connections(StepId step, Connections connections) {
  const DeviceModel& hardware = *program_.hardware;
  const Connections old = hardware.connections();
  if (connections.all != old.all)
    write(step, {.recipe = Recipe::Connections, .where = Where::Environment, .number = connections.all});
  if (connections.copy != old.copy)
    write(step,
          {.recipe = Recipe::CopyConnections, .where = Where::Environment, .number = connections.copy.value_or(0)});
  // The driver deals a context's streams round the queues of each kind.
  std::map<std::pair<Index, QueueKind>, std::map<LocalStreamId, Index>> hands;
  for (const StepId id : program_.in_order()) {
    if (program_.steps[id].kind != StepKind::Issue) continue;
    GpuWork& work = program_.works[program_.steps[id].work];
    const LocalStream& stream = program_.streams[work.stream];
    const QueueKind kind = queue_kind(work.kind);
    const int queues = hardware.queues(stream.device, kind, connections);
    if (graph_.ops.channel[work.op] == kNone || work.queue == kNone ||
        queues == hardware.queues(stream.device, kind, old))
      continue;
    auto& hand = hands[{stream.whole_context, kind}];
    const Index dealt = hand.try_emplace(work.stream, hand.size()).first->second % queues;
    constexpr Index kPastChannels = Index{1} << 30;
    work.queue =
        kPastChannels + (stream.whole_context * kQueueKinds + static_cast<Index>(kind)) * Connections::kMost + dealt;
    work.has_recorded_lags = work.behind == kNone;
  }
}

}  // namespace whywait::analysis
