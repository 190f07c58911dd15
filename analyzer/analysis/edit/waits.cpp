#include "analyzer/analysis/edit/edit.hpp"
#include "analyzer/analysis/program/needs.hpp"

namespace whywait::analysis {

using model::OpKind;

void Edit::declare(StepId step, EventName event) {
  const std::size_t bracket = event.find('[');
  // A pair's first wait is for an event that nothing has recorded yet.
  if (bracket != EventName::npos) write(step, {Recipe::SyncDevice, Where::Once});
  write(step, {.recipe = bracket == EventName::npos ? Recipe::NewEvent : Recipe::NewEventPair,
               .where = Where::Once,
               .event = event.substr(0, bracket)});
}

StepId Edit::record(Spot spot, LocalStreamId stream, EventName event) {
  Change change = naming(spot.step, stream, Recipe::Record, spot.where);
  change.event = event;
  return add_record(spot, stream, change);
}

StepId Edit::add_record(Spot spot, LocalStreamId stream, const Change& change) {
  if (!write(spot.step, change)) return kNone;
  declare(spot.step, change.event);
  return insert(spot, {.kind = StepKind::Record, .stream = stream});
}

void Edit::wait(Spot spot, LocalStreamId stream, StepId record, EventName event) {
  Change change = naming(spot.step, stream, Recipe::Wait, spot.where);
  change.event = event;
  if (write(spot.step, change)) insert(spot, {.kind = StepKind::Wait, .stream = stream, .record = record});
}

void Edit::order(Spot after, LocalStreamId first, Spot before, LocalStreamId second, EventName event) {
  wait(before, second, record(after, first, event), event);
}

void Edit::fork(StepId node, LocalStreamId origin, LocalStreamId branch) {
  write(node, {Recipe::GraphBranch, Where::Before});
  order(before(node), origin, before(node), branch, "forked");
}

void Edit::join(Spot spot, LocalStreamId branch, LocalStreamId origin) {
  if (program_.steps[spot.step].graph == InGraph::Chain) write(spot.step, {Recipe::GraphJoin, spot.where});
  order(spot, branch, spot, origin, "joined");
}

void Edit::keep_wait(StepId step) {
  const Need need = program_.need_of(step);
  write(step, {need == Need::LastOfIteration ? Recipe::KeepWait : Recipe::KeepWaitForTransfer});
}

void Edit::sync(Spot spot, LocalStreamId stream, bool last_time_only) {
  Change change = naming(spot.step, stream, Recipe::SyncStream, spot.where);
  change.last_time_only = last_time_only;
  if (write(spot.step, change))
    insert(spot, {.kind = StepKind::Sync, .awaits = Awaits::Stream, .stream = stream, .wake = program_.lags.wake});
}

void Edit::sync_device(Spot spot, bool last_time_only) {
  const StepId issued = program_.steps[spot.step].stream != kNone ? spot.step : program_.previous_issue(spot.step);
  const LocalStreamId member = issued == kNone ? LocalStreamId(0) : program_.steps[issued].stream;
  if (write(spot.step, {.recipe = Recipe::SyncDevice, .where = spot.where, .last_time_only = last_time_only}) &&
      !program_.streams.empty())
    insert(spot, {.kind = StepKind::Sync, .awaits = Awaits::Context, .stream = member, .wake = program_.lags.wake});
}

void Edit::renew_downloads_before(StepId wait) {
  for (StepId id = program_.previous_issue(wait), since = wait; id != kNone; id = program_.previous_issue(since = id)) {
    for (; since != id; since = program_.steps[since].previous) {
      if (since != wait && (program_.steps[since].waits() || program_.steps[since].dropped)) return;
    }
    GpuWork& work = program_.works[program_.steps[id].work];
    work.host.renewed |= work.kind == OpKind::D2H;
  }
}

bool Edit::rewrite_operator(StepId copy) {
  const HiddenSync hidden = hidden_sync_of(graph_, program_, copy);
  if (hidden == HiddenSync::None) return false;
  write(copy, {static_cast<Recipe>(static_cast<int>(Recipe::FillScalar) + static_cast<int>(hidden) - 1)});
  make_pinned(copy);
  program_.works[program_.steps[copy].work].host.renewed = true;
  if (hidden == HiddenSync::Mask || hidden == HiddenSync::Repeats || hidden == HiddenSync::Counts)
    program_.steps[copy].remedies.add(Remedy::FixedSize);
  return true;
}

void Edit::remove_wait(StepId id) {
  const StepId first = program_.statement_begin(id);
  const Step step = program_.steps[first];
  if (step.kind == StepKind::Wait) {
    if (!write(id, {Recipe::RemoveWait})) return;
    loosened_ = true;
    return erase(id);
  }
  if (step.kind == StepKind::Issue) {
    if (rewrite_operator(first)) return drop_waiting(id);
    const bool downloads = program_.works[step.work].kind != OpKind::H2D;
    const Recipe plain = issue_recipe(first);
    const bool has_own_form = plain != Recipe::IssueUpload && plain != Recipe::IssueDownload;
    if (!write(first, naming(first, step.stream,
                             has_own_form ? plain
                             : downloads  ? Recipe::UnblockDownload
                                          : Recipe::UnblockUpload,
                             Where::Instead)))
      return;
    // A download into pageable memory blocks whatever call makes it.
    if (downloads && (!has_own_form || program_.works[step.work].pageable())) {
      write(first, {has_own_form ? Recipe::PinTarget : Recipe::ResultSlots, Where::Ahead});
      make_pinned(first);
      program_.works[step.work].host.renewed = !has_own_form;
    }
  } else {
    const bool reads = brings_result(graph_, program_, id);
    if (!write(id, {reads                          ? Recipe::DeferRead
                    : step.awaits == Awaits::Event ? Recipe::RemoveEventSync
                                                   : Recipe::RemoveSync}))
      return;
    if (reads) renew_downloads_before(id);
  }
  drop_waiting(id);
}

void Edit::drop_waiting(StepId id) {
  const StepId end = program_.steps[program_.statement_end(id)].next;
  for (StepId part = program_.statement_begin(id); part != end; part = program_.steps[part].next) {
    program_.steps[part].dropped = true;
    stop_waiting(part);
    cap_cost(part, program_.steps[part].kind == StepKind::Issue ? program_.lags.call : 0);
  }
}

void Edit::wait_for_instead(StepId wait, StepId record, EventName event) {
  Change change = naming(wait, program_.steps[wait].stream, Recipe::IssueWait, Where::Instead);
  change.event = event;
  if (!write(wait, change)) return;
  program_.steps[wait].record = record;
  loosened_ = true;
}

void Edit::wait_a_round_earlier(StepId wait, StepId earlier_record) {
  const StepId record = program_.steps[wait].record;
  // One statement may both record and wait, so the stream that records is named as the waiting one sees it.
  const StepId viewpoint = program_.steps[record].site == program_.steps[wait].site ? wait : record;
  Change change = naming(viewpoint, program_.steps[record].stream, Recipe::Record,
                         viewpoint == wait ? Where::Before : Where::After);
  change.event = "ready[turn % 2]";
  if (!write(record, change)) return;
  declare(record, change.event);
  wait_for_instead(wait, earlier_record, "ready[(turn + 1) % 2]");
}

void Edit::block_instead_of_polling(StepId poll) {
  const LocalStreamId stream = program_.steps[poll].stream;
  if (write(poll, stream == kNone ? Change{Recipe::BlockInsteadOfPolling, Where::Before}
                                  : naming(poll, stream, Recipe::BlockInsteadOfPolling, Where::Before)))
    program_.steps[poll].wake = std::min(program_.steps[poll].wake, program_.lags.wake);
}

void Edit::unblock_launch(StepId launch) {
  if (write(launch, {Recipe::AsynchronousLaunches, Where::Environment})) stop_waiting(launch);
}

}  // namespace whywait::analysis
