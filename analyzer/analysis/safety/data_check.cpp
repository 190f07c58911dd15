#include <algorithm>

#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/analysis/safety/checks.hpp"

namespace whywait::analysis {

class DataCheck {
 public:
  DataCheck(const Edited& edited, Judgement& out)
      : edited_(edited), graph_(edited.graph), before_(edited.before), after_(edited.after), out_(out) {}

  void run() {
    for (const StepId id : before_.steps.ids()) {
      if (!before_.steps[id].inserted) compare_step(id);
    }
    if (after_.bucketed.size() > before_.bucketed.size()) check_buckets();
    for (const LocalStreamId stream : before_.streams.ids()) {
      if (before_.streams[stream].name.empty() && after_.streams[stream].context != before_.streams[stream].context)
        doubt(Doubt::SharedContext, kNone);
    }
  }

 private:
  void doubt(Doubt doubt, StepId id) {
    const StepName name = edited_.name(id);
    out_.doubt(doubt, name);
    const CallId named = out_.doubts_.at(doubt).call;
    if (doubt <= Doubt::Interior && site_key(graph_.process, named) != site_key(graph_.process, name.call))
      out_.widespread_.insert(doubt);
  }
  void refuse(Objection objection, StepId id) {
    out_.refuse(objection, edited_.name(id), edited_.name(id), before_.steps[id].need);
  }

  void compare_step(StepId id) {
    const Step &was = before_.steps[id], &is = after_.steps[id];
    const bool captured = is.graph == InGraph::Captured && was.graph != InGraph::Captured &&
                          !is.remedies.has(Remedy::StaticCache) && !is.remedies.has(Remedy::CompiledModel);
    if (is.remedies != was.remedies) note_remedies(was.remedies, is.remedies);
    if (is.wait_captured && !was.wait_captured) refuse(Objection::CapturesWait, id);
    if (was.kind == StepKind::Load && is.kind == StepKind::Removed &&
        graph_.process.api_name(was.call).find("Unload") != std::string::npos)
      doubt(Doubt::KeptModule, id);
    const bool waits_less =
        is.awaits != was.awaits && !was.incidental && (was.release > 0 || was.awaits == Awaits::Observed);
    const auto identity = [](const LocalStream& stream) {
      return std::tuple(stream.recorded, stream.name, stream.kind);
    };
    const bool restreamed =
        was.stream != kNone && identity(after_.streams[is.stream]) != identity(before_.streams[was.stream]);
    if (before_.links_missing && (restreamed || (is.moved && !was.moved) || waits_less))
      doubt(Doubt::UnseenOrderings, id);
    if (is.delay != was.delay) {
      constexpr EnumArray<Delay, Doubt, 4> kDoubts{
          {Doubt::TooWide, Doubt::ResultAfterCopy, Doubt::ResultARoundLater, Doubt::RarerTest}};
      doubt(kDoubts[is.delay], id);
    }
    if (was.work == kNone || was.kind == StepKind::Allocate || was.kind == StepKind::Free) return;
    const GpuWork &old = before_.works[was.work], &now = after_.works[was.work];
    if (now.route != old.route) return check_route(id, old, now.route);
    if (is.work == kNone) return doubt(now.beside_others ? Doubt::MergedNeighbours : Doubt::MergedCopies, id);
    if (now.device.doubled != old.device.doubled) check_second_buffer(id, old);
    if (now.host.doubled != old.host.doubled) doubt(Doubt::SecondSource, id);
    if (restreamed && !now.device.doubled) check_new_block(id, old);
    if (captured) check_frozen(id, now);
  }

  void note_remedies(Remedies was, Remedies is) {
    for (unsigned number = 0; number < kRemedies; ++number) {
      const auto remedy = static_cast<Remedy>(number);
      if (is.has(remedy) && !was.has(remedy) && remedy > Remedy::PinnedBatches) out_.remedies_.insert(remedy);
    }
  }

  void check_route(StepId id, const GpuWork& work, Route route) {
    if (route == Route::InChunks) {
      if (is_kernel(work.kind)) doubt(Doubt::Chunks, id);
    } else if (route == Route::OnWorker) {
      doubt(Doubt::ParallelTasks, id);
    } else if (route == Route::Skipped || route == Route::Prefetched || route == Route::Halo) {
      return;  // The doubt is that of its wait, its remedy or its kernel.
    } else if (route == Route::Bucketed) {
      doubt(Doubt::Bucket, id);
    } else if (route == Route::WaitedForLater) {
      doubt(Doubt::LaterWait, id);
    } else if (route == Route::Interior) {
      doubt(Doubt::Interior, id);
    } else if (work.kind == model::OpKind::D2H) {
      doubt(Doubt::UnreadDownload, id);
    } else {
      doubt(work.redundancy.kind == Redundancy::Kind::SameSource ? Doubt::SameSource : Doubt::RoundTrip, id);
    }
  }

  /// Follows each sum through the work after it, in case it reaches a later collective of its bucket.
  void check_buckets() {
    std::map<std::pair<model::BufferId, std::uint64_t>, StepId> reached;  // By the collective that it comes from.
    for (const StepId id : before_.in_order()) {
      const GpuWork* work = before_.work_of(id);
      if (work == nullptr || work->op == kNone) continue;
      const bool bucketed = after_.works[before_.steps[id].work].route == Route::Bucketed && work->route == Route::Same;
      StepId origin = kNone;
      for (const model::Use& use : uses_of(graph_.process, work->op)) {
        if (const auto found = reached.find({use.buffer, use.address}); found != reached.end()) origin = found->second;
      }
      if (bucketed && origin != kNone) out_.refuse(Objection::BucketsDependent, edited_.name(origin), edited_.name(id));
      if (bucketed) origin = id;
      for (const model::Use& use :
           origin == kNone ? std::span<const model::Use>() : uses_of(graph_.process, work->op)) {
        if (is_programs_buffer(graph_.process, use.buffer)) reached[{use.buffer, use.address}] = origin;
      }
      if (bucketed && after_.steps[id].work != kNone) reached.clear();
    }
  }

  void check_second_buffer(StepId copy, const GpuWork& work) {
    out_.adds_buffer_ = true;
    if (work.sight == Sight::Elsewhere) return;
    const auto [refill, reader] =
        work.sight == Sight::Seen ? edited_.touches().refill_of(copy) : std::pair(Refill::Doubtful, StepId(kNone));
    if (refill == Refill::Doubtful) doubt(Doubt::SecondBuffer, copy);
    if (refill == Refill::Stale)
      out_.refuse(Objection::ReadsOtherBuffer, edited_.name(copy, side_of(graph_.process, work.op, false)),
                  edited_.name(reader));
  }

  /// The allocator chose it for the old stream, where work that has not yet run may have had it last.
  void check_new_block(StepId id, const GpuWork& work) {
    const model::Use* target = work.fills_new_block ? side_of(graph_.process, work.op, false) : nullptr;
    if (target == nullptr || !target->first) return;
    out_.refuse(Objection::ReusesBlock, {}, edited_.name(id, target));
    out_.mends_.insert({Mend::Kind::UploadBuffer, before_.steps[id].site});
  }

  void check_frozen(StepId id, const GpuWork& work) {
    if (work.changes) {
      // A kernel's grid makes the better example.
      const auto known = out_.refusals_.find(Objection::CapturesChanges);
      if (known != out_.refusals_.end() && !is_kernel(graph_.ops.kind[known->second.first.op]))
        out_.refusals_.erase(known);
      return refuse(Objection::CapturesChanges, id);
    }
    const Caller caller = before_.steps[id].caller;
    if (work.sight == Sight::Unknown || !work.arguments.compared) {
      doubt(Doubt::FrozenArguments, id);
    } else if (work.arguments.missed) {
      doubt(Doubt::PartlySeenArguments, id);
    }
    if (work.sight != Sight::Unknown && is_python(caller.dialect)) doubt(Doubt::StaticArrays, id);
    for (const unsigned parameter : frozen_changes(work, caller)) {
      const bool is_address = (work.arguments.values & ArgumentChanges::bit(parameter)) == 0;
      const auto [row, fresh] = out_.changing_.try_emplace({likeness_of(graph_, before_, id), parameter},
                                                           ChangingArgument{work.op, parameter, is_address});
      // A library's kernel cannot be made to read it from memory.
      if (!fresh || is_python(caller.dialect) || caller.library == model::Library::None ||
          (!is_address && may_be_padding(graph_.process, work.op, parameter)))
        continue;
      out_.refusals_.try_emplace(Objection::CapturesArgument,
                                 Judgement::Refusal{Need::None, edited_.name(id), edited_.name(id), parameter});
    }
  }

  const Edited& edited_;
  const Graph& graph_;
  const Program &before_, &after_;
  Judgement& out_;
};

void check_data(const Edited& edited, Judgement& out) { DataCheck(edited, out).run(); }

}  // namespace whywait::analysis
