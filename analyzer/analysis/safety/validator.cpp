#include "analyzer/analysis/safety/validator.hpp"

#include <algorithm>
#include <unordered_map>

#include "analyzer/analysis/safety/happens_before.hpp"

namespace whywait::analysis {

using model::OpKind;

/// Recorded steps and streams have the same ids in both programs. Added ones do not, and no added step touches data.
class Comparison {
 public:
  struct Side {
    explicit Side(const Program& source) : program(source), orderings(derive_orderings(source)) {}

    const Program& program;
    const Orderings orderings;
  };

  Comparison(const Graph& graph, const Side& before, const Side& after, Trust trust, Judgement& out)
      : graph_(graph),
        before_(before.program),
        after_(after.program),
        was_(before.program, before.orderings, trust),
        is_(after.program, after.orderings, trust),
        out_(out) {}

  /// What does not depend on the trust.
  void compare_steps() {
    for (const StepId id : before_.steps.ids()) {
      if (!before_.steps[id].inserted) compare_data(id);
    }
    compare_contexts();
  }

  void compare_order() {
    if (!was_.complete() || !is_.complete()) return doubt(Doubt::TooWide, before_.first);
    for (const StepId id : before_.steps.ids()) {
      if (survives(id)) find_lost_pairs(id);
    }
    check_kernels_of_one_stream();
    for (const GpuWork& work : before_.works) {
      if (!survives(work.step)) continue;
      check_needed_wait(work);
      check_staging(work);
    }
  }

 private:
  bool survives(StepId id) const { return touches_data(before_.steps[id]) && touches_data(after_.steps[id]); }

  StepName name_of(StepId id) const {
    const Step& step = before_.steps[id];
    if (step.kind != StepKind::HostWork) return {step.call, step.work == kNone ? kNone : before_.works[step.work].op};
    return {step.previous == kNone ? step.call : before_.steps[step.previous].call, kNone, true};
  }

  void doubt(Doubt doubt, StepId id) { out_.doubts_.try_emplace(doubt, id == kNone ? StepName{} : name_of(id)); }

  void refuse(Objection objection, StepId first, StepId second) {
    out_.refusals_.try_emplace(objection,
                               Judgement::Refusal{before_.steps[second].need, name_of(first), name_of(second)});
  }

  /// Buffers are not recorded, so any pair may share one.
  void lose(StepId first, StepId second) {
    const auto likeness = [&](StepId id) {
      const Step& step = before_.steps[id];
      const StepId named = step.kind == StepKind::HostWork && step.previous != kNone ? step.previous : id;
      const OpId op = name_of(id).op;
      return std::pair(before_.steps[named].site, op == kNone
                                                      ? 0
                                                      : (std::uint64_t{graph_.ops.name[op]} + 1) * model::kOpKinds +
                                                            static_cast<Index>(graph_.ops.kind[op]));
    };
    const auto [first_site, first_work] = likeness(first);
    const auto [second_site, second_work] = likeness(second);
    out_.lost_
        .try_emplace({first_site, first_work, second_site, second_work}, LostPair{name_of(first), name_of(second)})
        .first->second.count += std::max(before_.weight, 1e-3);
  }

  void compare_data(StepId id) {
    const Step &was = before_.steps[id], &is = after_.steps[id];
    const bool captured = is.graph == InGraph::Captured && was.graph != InGraph::Captured;
    if (captured && was.waits()) refuse(Objection::CapturesWait, id, id);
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
    if (was.work == kNone) return;
    if (is.work == kNone) return doubt(Doubt::MergedCopies, id);
    const GpuWork &old = before_.works[was.work], &now = after_.works[is.work];
    if (now.device.doubled != old.device.doubled) doubt(Doubt::SecondBuffer, id);
    // Grids are recorded and arguments are not.
    if (!captured) return;
    if (!old.changes) return doubt(Doubt::FrozenArguments, id);
    // A kernel's grid makes the better example.
    const auto known = out_.refusals_.find(Objection::CapturesChanges);
    if (known != out_.refusals_.end() && !is_kernel(graph_.ops.kind[known->second.first.op]))
      out_.refusals_.erase(known);
    refuse(Objection::CapturesChanges, id, id);
  }

  void compare_contexts() {
    for (const LocalStreamId stream : before_.streams.ids()) {
      if (before_.streams[stream].name.empty() && after_.streams[stream].context != before_.streams[stream].context)
        doubt(Doubt::SharedContext, kNone);
    }
  }

  bool is_collective(StepId id) const {
    return before_.steps[id].work != kNone && before_.work_of(id)->kind == OpKind::Collective;
  }

  /// Only what a step follows and its predecessor did not has to be looked at: the rest is implied.
  void find_lost_pairs(StepId second) {
    StepId predecessor = was_.predecessor(second);
    while (predecessor != kNone && !survives(predecessor)) predecessor = was_.predecessor(predecessor);
    for (Index chain = 0; chain < was_.chains(); ++chain) {
      const Index known = was_.known(second, chain),
                  implied = predecessor == kNone ? 0 : was_.known(predecessor, chain);
      if (known <= implied) continue;
      const auto newly = was_.chain(chain).subspan(implied, known - implied);
      const auto latest = std::find_if(newly.rbegin(), newly.rend(), [&](StepId id) { return survives(id); });
      if (latest == newly.rend() || is_.holds(*latest, second)) continue;
      lose(*latest, second);
      if (before_.steps[second].work == kNone || before_.steps[*latest].work == kNone) continue;
      const auto collective = std::find_if(latest, newly.rend(), [&](StepId id) { return is_collective(id); });
      if (is_collective(second)) refuse(Objection::PartsCollective, *latest, second);
      if (collective != newly.rend() && !is_.holds(*collective, second))
        refuse(Objection::PartsCollective, *collective, second);
    }
  }

  /// Without buffers this would be offered for nearly every program, and be wrong for nearly all.
  void check_kernels_of_one_stream() {
    std::map<std::pair<ThreadId, LocalStreamId>, StepId> last;
    for (const StepId id : before_.in_order()) {
      const Step& step = before_.steps[id];
      if (step.kind != StepKind::Issue || !is_kernel(before_.work_of(id)->kind)) continue;
      const StepId earlier = std::exchange(last[{step.thread, step.stream}], id);
      if (earlier != kNone && was_.holds(earlier, id) && !is_.holds(earlier, id))
        refuse(Objection::PartsKernels, earlier, id);
    }
  }

  StepId host_work_after(StepId id) const {
    while (before_.steps[id].kind != StepKind::HostWork) id = before_.steps[id].next;
    return id;
  }

  void check_needed_wait(const GpuWork& work) {
    if (work.needed_by == kNone) return;
    const StepId reader = host_work_after(work.needed_by);
    if (was_.holds(work.step, reader) && !is_.holds(work.step, reader))
      refuse(Objection::DropsNeededWait, work.step, work.needed_by);
  }

  /// A copy is done with pageable memory when its call returns, whenever an upload's data arrives.
  void check_staging(const GpuWork& work) {
    if (!is_transfer(work.kind) || !work.pageable() || before_.steps[work.step].thread == kNone) return;
    const StepId refill = host_work_after(work.step);
    const bool still_staged = after_.work_of(work.step)->pageable() && !is_.holds(refill, work.step);
    if (!still_staged && !is_.holds(work.step, refill)) lose(work.step, refill);
  }

  const Graph& graph_;
  const Program &before_, &after_;
  const HappensBefore was_, is_;
  Judgement& out_;
};

std::vector<LostPair> Judgement::lost() const {
  std::vector<LostPair> pairs;
  for (const auto& [likeness, pair] : lost_) pairs.push_back(pair);
  std::stable_sort(pairs.begin(), pairs.end(), [](const LostPair& a, const LostPair& b) {
    return std::pair(-a.count, a.second.call) < std::pair(-b.count, b.second.call);
  });
  return pairs;
}

void Validator::compare(const Program& before, const Program& after) {
  // What is less certain cannot stand in for a lost ordering, and may not be lost either.
  const auto notices = [&](const Step& step) {
    return step.found_done ||
           (step.awaits == Awaits::Stream && before.streams[step.stream].kind == model::StreamKind::Blocking);
  };
  const auto has = [&](auto property) { return std::any_of(before.steps.begin(), before.steps.end(), property); };
  const Comparison::Side was(before), is(after);
  Comparison promised(graph_, was, is, Trust::Promises, judgement_);
  promised.compare_steps();
  promised.compare_order();
  if (judgement_.refused()) return;
  if (has(notices)) Comparison(graph_, was, is, Trust::Notices, judgement_).compare_order();
  if (!before.observed->orderings.empty() || has([](const Step& step) { return step.unpromised; }))
    Comparison(graph_, was, is, Trust::Habits, judgement_).compare_order();
}

}  // namespace whywait::analysis
