#include <algorithm>

#include "analyzer/analysis/safety/checks.hpp"
#include "analyzer/analysis/safety/clashes.hpp"

namespace whywait::analysis {

using model::OpKind;

class SharingCheck {
 public:
  SharingCheck(const Edited& edited, const HappensBefore& was, const HappensBefore& is, bool with_reuse, Judgement& out)
      : edited_(edited),
        before_(edited.before),
        after_(edited.after),
        was_(was),
        is_(is),
        with_reuse_(with_reuse),
        out_(out) {}

  void run() {
    const bool complete = visit_unordered(
        after_, edited_.touches(), is_,
        {[&](const Touch& first, const Touch& second) { return judge(first, second); },
         [&](const Reach& first, const Reach& second) { return judge(first, second); },
         [&](StepId second) { return before_.steps[second].kind != StepKind::HostWork || learns_something(second); }});
    if (!complete) out_.doubt(Doubt::TooWide, {});
    check_refills();
  }

 private:
  /// Whether the first was done with its memory before the second. A pageable copy is, on the host, when its call
  /// returns.
  bool was_before(StepId first, StepId second, bool on_host) const {
    if (was_.holds(first, second)) return true;
    if (!on_host || !before_.work_of(first)->pageable() || before_.steps[first].thread == kNone) return false;
    const StepId next = before_.host_work_after(first);
    return next == second || was_.holds(next, second);
  }

  /// Host work that follows no more than the last did has lost no more either.
  bool learns_something(StepId host_work) const {
    const StepId last = was_.predecessor(host_work), call = before_.steps[host_work].previous;
    if (last == kNone) return true;
    if (const GpuWork* work = before_.work_of(before_.statement_begin(call)); work != nullptr && work->pageable())
      return true;
    for (Index chain = 0; chain < was_.chains(); ++chain) {
      if (chain != was_.chain_of(host_work) && was_.known(host_work, chain) > was_.known(last, chain)) return true;
    }
    return false;
  }

  void suspect(Suspicion suspicion, StepId first, const model::Use* first_use, StepId second,
               const model::Use* second_use) {
    // What holds of one step whatever the other is, is said once.
    const Likeness other =
        suspicion >= Suspicion::Unrecorded ? Likeness{} : likeness_of(edited_.graph, before_, second);
    out_.suspects_.try_emplace({suspicion, likeness_of(edited_.graph, before_, first), other},
                               Suspect{suspicion, edited_.name(first, first_use), edited_.name(second, second_use)});
  }

  bool judge(const Reach& first, const Reach& second) {
    if (!was_before(first.step, second.step, first.suspicion == Suspicion::HostWrites)) return false;
    const Reach &suspected = first.suspicion ? first : second, &other = first.suspicion ? second : first;
    suspect(*suspected.suspicion, suspected.step, suspected.use, other.step, nullptr);
    return true;
  }

  /// The host's own locks and joins are not recorded, but their effect shows.
  enum class Handover : std::uint8_t {
    None,
    InTurn,     // The first's thread had waited for it, and then another issued the second.
    Succession  // Besides, the one thread had ended before the other began.
  };

  Handover handover_of(StepId first, StepId second) const {
    const Graph& graph = edited_.graph;
    const Step &earlier = after_.steps[first], &later = after_.steps[second];
    if (earlier.thread == later.thread || earlier.thread == kNone || later.thread == kNone) return Handover::None;
    for (StepId id = earlier.next; id != kNone; id = after_.steps[id].next) {
      if (after_.steps[id].kind != StepKind::HostWork) continue;
      if (graph.calls.end[after_.steps[after_.steps[id].previous].call] > graph.calls.start[later.call]) break;
      if (!is_.holds(first, id)) continue;
      const Time ended = graph.calls.end[graph.order.thread_calls[earlier.thread].second];
      return ended < graph.calls.start[graph.order.thread_calls[later.thread].first] ? Handover::Succession
                                                                                     : Handover::InTurn;
    }
    return Handover::None;
  }

  bool judge(const Touch& first, const Touch& second) {
    const StepId moment = second.staged_after == kNone ? second.step : before_.host_work_before(second.step);
    if (!was_before(first.step, moment, first.on_host)) return false;
    const Clash clash = clash_of(edited_.graph, after_, first, second);
    const bool recycled = clash.kind == Clash::Kind::Reuse || clash.suspicion == Suspicion::Recycled;
    // The snippet for work that moves keeps its blocks from being handed out, and takes new ones from its new stream.
    const auto moves = [&](StepId id) {
      return (after_.steps[id].stream != before_.steps[id].stream || after_.work_of(id)->route == Route::Prefetched) &&
             is_python(after_.steps[id].caller.dialect);
    };
    // That the interior keeps clear of the halo is the change's own condition.
    const auto routes = std::minmax({after_.work_of(first.step)->route, after_.work_of(second.step)->route});
    if (routes == std::pair(Route::Interior, Route::Halo)) return false;
    if (clash.kind == Clash::Kind::None || (recycled && (!with_reuse_ || moves(first.step) || moves(second.step))))
      return false;
    if (const Handover handover = handover_of(first.step, second.step); handover != Handover::None) {
      if (handover == Handover::InTurn) suspect(Suspicion::Threads, first.step, first.use, second.step, second.use);
      return false;
    }
    if (clash.kind == Clash::Kind::Possible) {
      suspect(clash.suspicion, first.step, first.use, second.step, second.use);
      return false;
    }
    out_.refuse(recycled ? Objection::ReusesBlock : Objection::Races, edited_.name(first.step, first.use),
                edited_.name(second.step, second.use));
    suggest_mends(first, second);
    return true;
  }

  void suggest_mends(const Touch& first, const Touch& second) {
    const Step &earlier = after_.steps[first.step], &later = after_.steps[second.step];
    const auto may_double = [&](const Touch& touch, OpKind kind) {
      return !touch.on_host && !touch.paired && after_.work_of(touch.step)->kind == kind;
    };
    if (may_double(second, OpKind::H2D)) out_.mends_.insert({Mend::Kind::UploadBuffer, later.site});
    if (may_double(first, OpKind::D2H)) out_.mends_.insert({Mend::Kind::DownloadBuffer, earlier.site});
    if (earlier.thread != later.thread || earlier.thread == kNone || second.staged_after != kNone) return;
    // Whether the first's line has come round again meanwhile.
    constexpr int kIssuesSearched = 512;
    bool left = earlier.caller.is_direct(), again = false;
    StepId step = after_.next_issue(first.step);
    for (int passed = 0; passed < kIssuesSearched && step != kNone && step != second.step && !again; ++passed) {
      again = left && after_.steps[step].site == earlier.site;
      left |= after_.steps[step].site != earlier.site;
      step = after_.next_issue(step);
    }
    out_.mends_.insert({again ? Mend::Kind::WaitForEarlier : Mend::Kind::Wait, earlier.site, later.site});
  }

  /// Nobody copies to or from one place on the host twice over unless the host uses it in between.
  void check_refills() {
    std::map<std::array<std::uint64_t, 3>, const Touch*> last;
    for (StepId id = after_.first; id != kNone; id = after_.steps[id].later) {
      for (const Touch& touch : edited_.touches().of(id)) {
        const Step& step = before_.steps[id];
        if (!touch.on_host || step.thread == kNone || step.graph != InGraph::No || after_.work_of(id)->host.renewed)
          continue;
        const bool uploads = before_.work_of(id)->kind == OpKind::H2D;
        const Touch* earlier = std::exchange(last[{2 * step.site + uploads, touch.buffer, touch.start}], &touch);
        if (earlier == nullptr || after_.work_of(earlier->step)->pageable() || !edited_.survives(step.previous) ||
            !was_before(earlier->step, step.previous, true) || is_.holds(earlier->step, step.previous))
          continue;
        out_.refuse(Objection::RefillsHostBuffer, edited_.name(earlier->step, earlier->use),
                    edited_.name(id, touch.use));
        if (uploads && !touch.paired) out_.mends_.insert({Mend::Kind::SourceBuffer, step.site});
      }
    }
  }

  const Edited& edited_;
  const Program &before_, &after_;
  const HappensBefore &was_, &is_;
  const bool with_reuse_;
  Judgement& out_;
};

void check_sharing(const Edited& edited, const HappensBefore& was, const HappensBefore& is, bool with_reuse,
                   Judgement& out) {
  SharingCheck(edited, was, is, with_reuse, out).run();
}

}  // namespace whywait::analysis
