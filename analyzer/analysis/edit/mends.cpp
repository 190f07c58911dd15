#include <array>

#include "analyzer/analysis/edit/edit.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

struct EventNames {
  EventName one, newer, older;
};
constexpr std::array<EventNames, 4> kGuards{{{"guard", "guards[0]", "guards[1]"},
                                             {"guard2", "guards2[0]", "guards2[1]"},
                                             {"guard3", "guards3[0]", "guards3[1]"},
                                             {"guard4", "guards4[0]", "guards4[1]"}}};

bool issues_at(const Program& program, StepId id, SiteKey site) {
  return id != kNone && program.steps[id].kind == StepKind::Issue && program.steps[id].site == site &&
         program.steps[id].call != kNone;
}

bool copies_at(const Program& program, StepId id, SiteKey site, OpKind kind) {
  return issues_at(program, id, site) && program.work_of(id)->kind == kind;
}

/// A line of Python, or a library's call, may issue several things, and nothing can be put between them.
bool continues_into(const Program& program, StepId id, StepId neighbour) {
  return !program.steps[id].caller.is_direct() && issues_at(program, neighbour, program.steps[id].site);
}

}  // namespace

void Edit::add_buffers(const Mends& mends) {
  for (const Mend& mend : mends) {
    if (mend.kind != Mend::Kind::UploadBuffer && mend.kind != Mend::Kind::DownloadBuffer) continue;
    const OpKind kind = mend.kind == Mend::Kind::UploadBuffer ? OpKind::H2D : OpKind::D2H;
    for (const StepId id : program_.in_order()) {
      if (copies_at(program_, id, mend.site, kind)) add_buffer(id);
    }
  }
  refused_ = false;  // The race that then stays is the validator's to find.
}

void Edit::add_waits(const Mends& mends) {
  std::size_t named = 0;
  for (const Mend& mend : mends) {
    if (mend.kind == Mend::Kind::SourceBuffer) alternate_sources(mend.site);
    if (!mend.adds_buffer() && named < kGuards.size()) guard(mend, named++);
  }
  refused_ = false;
}

StepId Edit::record_for_waiter(StepId work, EventName event) {
  const Step step = program_.steps[work];
  Change change = naming(work, step.stream, Recipe::Record, Where::After);
  change.event = event;
  // Where the wait is, `stream` means another.
  if (change.stream == kOwnStream) {
    change.stream = kOtherStream;
    change.subject = program_.streams[step.stream].recorded;
    change.subject_call = step.call;
  }
  if (!may(work, change.recipe)) return kNone;
  if (const std::size_t bracket = event.find('['); bracket != EventName::npos)
    write(work, {.recipe = Recipe::SwapEvents, .where = Where::After, .event = event.substr(0, bracket)});
  return add_record(after(work), step.stream, change);
}

void Edit::guard(const Mend& mend, std::size_t number) {
  const EventNames& names = kGuards[number];
  const bool lags = mend.kind == Mend::Kind::WaitForEarlier;
  std::map<ThreadId, std::array<StepId, 2>> records;  // The latest, and the one before it.
  for (const StepId id : program_.in_order()) {
    const Step step = program_.steps[id];
    if (step.kind != StepKind::Issue || step.in_launched_graph()) continue;
    std::array<StepId, 2>& own = records[step.thread];
    if (issues_at(program_, id, mend.waiter) && !continues_into(program_, id, program_.previous_issue(id)))
      wait(before(id), step.stream, own[lags], lags ? names.older : names.one);
    if (issues_at(program_, id, mend.site) && !continues_into(program_, id, program_.next_issue(id)))
      own = {record_for_waiter(id, lags ? names.newer : names.one), own[0]};
  }
}

void Edit::alternate_sources(SiteKey site) {
  std::map<ThreadId, StepId> records;
  for (const StepId id : program_.in_order()) {
    if (!copies_at(program_, id, site, OpKind::H2D) || program_.steps[id].graph != InGraph::No ||
        !write(id, {Recipe::SecondSource, Where::Ahead}))
      continue;
    program_.works[program_.steps[id].work].host.doubled = true;
    const StepId earlier = std::exchange(records[program_.steps[id].thread], record_for_waiter(id, "sent_from[0]"));
    write(id, {.recipe = Recipe::SyncEvent, .where = Where::After, .event = "sent_from[1]"});
    insert(after(id), {.kind = StepKind::Sync, .awaits = Awaits::Event, .record = earlier, .wake = program_.lags.wake});
  }
}

}  // namespace whywait::analysis
