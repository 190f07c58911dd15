#include "analyzer/analysis/program/chores.hpp"

#include <cmath>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

constexpr double kMostlyGil = 0.8, kBusyWhileRead = 0.3, kLeastFresh = 0.05;

class ChoreFinder {
 public:
  ChoreFinder(const Graph& graph, const Program& program) : graph_(graph), program_(program) {
    for (const GpuWork& work : program.works) {
      if (work.op != kNone && work.kind == model::OpKind::Compute) busy_.append(work.recorded);
    }
    busy_ = unite(busy_, IntervalSet({{program.stretch.issue.start, program.stretch.span.start}}));
  }

  std::vector<Chore> find() {
    for (const Step& step : program_.steps) {
      if (step.kind == StepKind::HostWork && step.call != kNone && step.thread == graph_.profile.lead())
        leading_.append(time_of(step));
    }
    StepId last = kNone;
    for (const StepId id : program_.steps.ids()) {
      const Step& step = program_.steps[id];
      if (step.call == kNone) continue;
      if (last == kNone || graph_.calls.end[step.call] >= graph_.calls.end[program_.steps[last].call]) last = id;
      if (step.kind == StepKind::HostWork) add(id, time_of(step), false);
    }
    const Time end = program_.stretch.issue.end;
    if (last != kNone) add(last, {end - std::llround(program_.tail), end}, true);
    return std::move(chores_);
  }

 private:
  Interval time_of(const Step& step) const {
    const Time start = graph_.calls.start[step.call];
    return {start - std::llround(step.cost), start};
  }

  /// Without a frame of JAX's, only the GPU's being busy tells a read from a call that is held up.
  Activity activity_of(DeedId deed, Interval when) const {
    const bool by_name = has_jax_frame(graph_, deed);
    return by_name || kBusyWhileRead * static_cast<double>(when.length()) <= static_cast<double>(busy_.within(when))
               ? Activity::AwaitingArray
               : Activity::Other;
  }

  /// The share of this time of the lead's that no step has yet been given.
  double take_from_lead(Interval when) {
    const Interval rest{std::clamp(taken_until_, when.start, when.end), when.end};
    taken_until_ = std::max(taken_until_, when.end);
    return share_of(rest.length() - leading_.within(rest), when.length());
  }

  void add(StepId id, Interval when, bool in_tail) {
    if (when.length() <= 0) return;
    const Step& step = program_.steps[id];
    const HostProfile& profile = graph_.profile;
    const CallId next = in_tail ? next_call(step, when.end) : step.call;
    HostProfile::Split split = profile.split(step.thread, next, when);
    for (const Portion& portion : split.pool != nullptr ? split.pool->by_line : std::span<const Portion>())
      split.own.push_back({portion.deed, portion.time * split.rest, when});
    const auto length = static_cast<double>(when.length());
    const double fresh = step.thread == split.actor ? 1 : take_from_lead(when);
    for (const Portion& portion : summed_by(split.own, [&](DeedId deed) { return profile[deed].line; })) {
      const Deed& deed = profile[portion.deed];
      const Activity activity = deed.purpose.activity == Activity::AwaitingArray
                                    ? activity_of(portion.deed, portion.when)
                                    : deed.purpose.activity;
      // A thread that waits for the GIL also wakes to ask for it.
      const bool all_gil = activity == Activity::AwaitingGil && portion.time > kMostlyGil * length;
      const double time = all_gil ? std::max(portion.time, length - kPythonCallWork / 4) : portion.time;
      const double idle = fresh * (1 - share_of(busy_.within(portion.when), portion.when.length()));
      const StepId issue = in_tail ? kNone : program_.next_issue(id);
      const SiteKey site = deed.purpose.frame != nullptr ? ~SiteKey{deed.line} : step.site ^ ~SiteKey{deed.line};
      chores_.push_back({.step = id,
                         .deed = portion.deed,
                         .activity = activity,
                         .site = site,
                         .in_tail = in_tail,
                         .is_echo = fresh < kLeastFresh,
                         .share = time / length,
                         .recorded = time,
                         .seen = {{portion.when.end - std::llround(time * idle), portion.when.end},
                                  issue != kNone ? program_.work_of(issue)->op : kNone,
                                  kNone,
                                  next}});
    }
  }

  CallId next_call(const Step& last, Time from) const {
    const CallId next = first_call_from(graph_.process, from);
    return next < graph_.calls.end_id() && graph_.profile.call_before(next) == last.call ? next : kNone;
  }

  const Graph& graph_;
  const Program& program_;
  IntervalSet busy_;
  IntervalSet leading_;  // The lead's own host work.
  Time taken_until_ = -model::kMaxTime;
  std::vector<Chore> chores_;
};

}  // namespace

bool has_jax_frame(const Graph& graph, DeedId deed) {
  return !graph.process.stacks[graph.profile[deed].stack].front().is_users;
}

std::vector<Chore> find_chores(const Graph& graph, const Program& program) {
  return graph.profile.known() ? ChoreFinder(graph, program).find() : std::vector<Chore>{};
}

bool is_starved(const Graph& graph, const Window& window) {
  const HostProfile& profile = graph.profile;
  if (profile.lead() == kNone) return false;
  double waited = 0, whole = 0;
  std::size_t waits = 0;
  for (const Stretch& iteration : window.iterations) {
    double wait = 0;
    for (const Portion& portion : profile.totals(profile.lead(), IntervalSet({iteration.issue}))) {
      if (profile[portion.deed].purpose.activity == Activity::AwaitingWorkers) wait += portion.time;
    }
    // Only samples tell the wait for a batch from taking it over.
    if (graph.process.host.period == 0) wait = std::max(0.0, wait - DeviceModel::kBatchHandOver.poor);
    waited += wait;
    waits += wait > 0;
    whole += static_cast<double>(iteration.span.length());
  }
  // The first batch of an epoch is always waited for.
  return waited > kStarvedShare * whole && waits > 1 && waits * kMostWorkers >= window.iterations.size();
}

}  // namespace whywait::analysis
