#include "analyzer/analysis/safety/validator.hpp"

#include <algorithm>

#include "analyzer/analysis/background.hpp"
#include "analyzer/analysis/program/collectives.hpp"
#include "analyzer/analysis/safety/checks.hpp"
#include "analyzer/analysis/safety/pool_calls.hpp"

namespace whywait::analysis {

using model::OpKind;

/// Finds the pairs that are lost, to a program that relies on so much.
class Comparison {
 public:
  Comparison(const Edited& edited, const Orderings& before, const Orderings& after, Trust trust, Judgement& out)
      : edited_(edited),
        before_(edited.before),
        orders_(both(
            before_.steps.size(), [&] { return HappensBefore(edited.before, before, trust); },
            [&] { return HappensBefore(edited.after, after, trust); })),
        out_(out) {}

  void run(bool with_reuse) {
    if (!was_.complete() || !is_.complete()) return out_.doubt(Doubt::TooWide, edited_.name(before_.first));
    for (const StepId id : before_.steps.ids()) {
      if (is_collective(id) && route_of(id) == Route::Prefetched) prefetched_.push_back(id);
    }
    for (const StepId id : before_.steps.ids()) {
      if (edited_.survives(id)) find_lost_pairs(id);
    }
    check_kernels_of_one_stream();
    for (const GpuWork& work : before_.works) {
      if (!edited_.survives(work.step)) continue;
      check_needed_wait(work);
      check_staging(work);
    }
    if (loses_any_ && edited_.graph.process.buffers.recorded) check_sharing(edited_, was_, is_, with_reuse, out_);
  }

 private:
  void refuse(Objection objection, StepId first, StepId second) {
    out_.refuse(objection, edited_.name(first), edited_.name(second), before_.steps[second].need);
  }

  Sight sight_of(StepId id) const { return before_.steps[id].work == kNone ? Sight::Seen : before_.work_of(id)->sight; }

  void lose(StepId first, StepId second) {
    const std::pair likeness(likeness_of(edited_.graph, before_, first), likeness_of(edited_.graph, before_, second));
    LostPair& pair =
        out_.lost_.try_emplace(likeness, LostPair{edited_.name(first), edited_.name(second)}).first->second;
    pair.count += std::max(before_.weight, 1e-3);
    pair.checked |= edited_.graph.process.buffers.recorded && sight_of(first) != Sight::Elsewhere &&
                    sight_of(second) != Sight::Elsewhere;
    loses_any_ = true;
  }

  Route route_of(StepId id) const { return edited_.after.works[before_.steps[id].work].route; }

  bool is_collective(StepId id) const { return issues_collective(before_, id); }

  /// A collective keeps its order, unless its library reorders it alike in every rank, or its data is known.
  bool may_part(StepId collective, StepId other) const {
    if (route_of(collective) == Route::Prefetched || route_of(other) == Route::Prefetched) return true;
    const auto lay_between = [&](StepId gather) { return was_.holds(collective, gather) && was_.holds(gather, other); };
    if (!is_collective(other) && std::ranges::any_of(prefetched_, lay_between)) return true;
    const GpuWork& work = *before_.work_of(collective);
    return (route_of(collective) == Route::WaitedForLater || route_of(collective) == Route::Halo) &&
           !is_collective(other) && (work.sight == Sight::Elsewhere || shows_its_data(edited_.graph.process, work.op));
  }

  /// Only what a step follows and its predecessor did not has to be looked at: the rest is implied.
  void find_lost_pairs(StepId second) {
    StepId predecessor = was_.predecessor(second);
    while (predecessor != kNone && !edited_.survives(predecessor)) predecessor = was_.predecessor(predecessor);
    for (Index chain = 0; chain < was_.chains(); ++chain) {
      const Index known = was_.known(second, chain),
                  implied = predecessor == kNone ? 0 : was_.known(predecessor, chain);
      if (known <= implied) continue;
      const auto newly = was_.chain(chain).subspan(implied, known - implied);
      const auto latest = std::find_if(newly.rbegin(), newly.rend(), [&](StepId id) { return edited_.survives(id); });
      if (latest == newly.rend() || is_.holds(*latest, second)) continue;
      lose(*latest, second);
      if (before_.steps[second].work == kNone || before_.steps[*latest].work == kNone) continue;
      const auto collective =
          std::find_if(latest, newly.rend(), [&](StepId id) { return is_collective(id) && edited_.survives(id); });
      if (is_collective(second) && !may_part(second, *latest)) refuse(Objection::PartsCollective, *latest, second);
      if (collective != newly.rend() && !is_.holds(*collective, second) && !may_part(*collective, second))
        refuse(Objection::PartsCollective, *collective, second);
    }
  }

  /// Without their buffers this would be offered for nearly every program, and be wrong for nearly all.
  void check_kernels_of_one_stream() {
    std::map<std::pair<ThreadId, LocalStreamId>, StepId> last;
    for (StepId id = before_.first; id != kNone; id = before_.steps[id].later) {
      const Step& step = before_.steps[id];
      if (step.kind != StepKind::Issue || step.inserted || !is_kernel(before_.work_of(id)->kind)) continue;
      const StepId earlier = std::exchange(last[{step.thread, step.stream}], id);
      if (earlier != kNone && route_of(id) != Route::Prefetched && edited_.survives(earlier) && edited_.survives(id) &&
          was_.holds(earlier, id) && !is_.holds(earlier, id) &&
          (sight_of(earlier) == Sight::Unknown || sight_of(id) == Sight::Unknown))
        refuse(Objection::PartsKernels, earlier, id);
    }
  }

  void check_needed_wait(const GpuWork& work) {
    if (work.needed_by == kNone) return;
    // A result may come later, which is for the user to check, and a wait that guards none may go.
    const Step &wait = before_.steps[work.needed_by], &edited = edited_.after.steps[work.needed_by];
    if (wait.only_paces || (wait.need == Need::LastOfIteration && edited.delay != Delay::None)) return;
    const StepId reader = before_.host_work_after(work.needed_by);
    if (was_.holds(work.step, reader) && !is_.holds(work.step, reader))
      refuse(Objection::DropsNeededWait, work.step, work.needed_by);
  }

  /// A copy is done with pageable memory when its call returns, whenever an upload's data arrives.
  void check_staging(const GpuWork& work) {
    if (!is_transfer(work.kind) || !work.pageable() || before_.steps[work.step].thread == kNone) return;
    if (edited_.after.work_of(work.step)->route == Route::KeptOnGpu) return;
    const StepId refill = before_.host_work_after(work.step);
    const bool still_staged = edited_.after.work_of(work.step)->pageable() && !is_.holds(refill, work.step);
    if (!still_staged && !is_.holds(work.step, refill)) lose(work.step, refill);
  }

  const Edited& edited_;
  const Program& before_;
  const std::pair<HappensBefore, HappensBefore> orders_;
  const HappensBefore &was_ = orders_.first, &is_ = orders_.second;
  Judgement& out_;
  std::vector<StepId> prefetched_;
  bool loses_any_ = false;
};

void Validator::compare(const Program& before, const Program& after) {
  const auto notices = [&](const Step& step) {
    return step.found_done ||
           (step.awaits == Awaits::Stream && before.streams[step.stream].kind == model::StreamKind::Blocking);
  };
  const auto has = [&](auto property) { return std::any_of(before.steps.begin(), before.steps.end(), property); };
  const bool has_notices = has(notices);
  const std::optional<Program> pooled_before = with_pool_work(graph_, before),
                               pooled_after = with_pool_work(graph_, after);
  const Edited edited{graph_, pooled_before ? *pooled_before : before, pooled_after ? *pooled_after : after};
  const auto [was, is] = both(
      before.steps.size(), [&] { return derive_orderings(edited.before); },
      [&] { return derive_orderings(edited.after); });
  check_data(edited, judgement_);
  // What is less certain cannot stand in for a lost ordering, and may not be lost either.
  Comparison(edited, was, is, Trust::Promises, judgement_).run(!has_notices);
  if (judgement_.refused()) return;
  if (has_notices) Comparison(edited, was, is, Trust::Notices, judgement_).run(true);
  if (!before.observed->orderings.empty() || has([](const Step& step) { return step.unpromised; }))
    Comparison(edited, was, is, Trust::Habits, judgement_).run(true);
}

}  // namespace whywait::analysis
