#include "analyzer/analysis/replay/agenda.hpp"

#include <algorithm>
#include <numeric>

namespace whywait::analysis {
namespace {

double lag_between_works(const Program& program, const Ordering& ordering) {
  const Step &from_step = program.steps[ordering.from], &to_step = program.steps[ordering.to];
  const GpuWork &from = program.works[from_step.work], &to = program.works[to_step.work];
  const bool moved = from_step.moved || to_step.moved || !to.has_recorded_lags;
  if (from.op == kNone || to.op == kNone || ordering.rule == Rule::Turn) return 0;
  if (ordering.rule == Rule::Queue) return ordering.from == to.behind && !moved ? to.behind_lag : 0;
  if (ordering.rule == Rule::QueueEnd) return to.hold_lag;
  if (ordering.rule == Rule::Loading) return program.steps[ordering.via].wake;
  const bool same_stream = from.stream == to.stream;
  const double usual = same_stream ? program.lags.same_stream : program.lags.cross_stream;
  const bool as_recorded = !moved && (same_stream || from.recorded.end <= to.recorded.start + kClockSlack);
  return as_recorded ? to.lag_after(std::min(from.recorded.end, to.recorded.start), usual) : usual;
}

double lag_of(const Program& program, const Ordering& ordering) {
  if (!to_work(ordering.rule)) return program.steps[ordering.to].wake;
  double lag = lag_between_works(program, ordering);
  lag -= std::min<double>(program.work_of(ordering.to)->tracer_lag, 0.9 * lag);
  if (program.steps[ordering.to].graph != InGraph::Captured) return lag;
  const GpuWork* before = from_work(ordering.rule) ? program.work_of(ordering.from) : nullptr;
  if (before != nullptr && program.steps[ordering.from].graph == InGraph::Captured &&
      is_transfer(before->kind) != is_transfer(program.work_of(ordering.to)->kind))
    return DeviceModel::kLagAcrossEngines.at(program.outlook);
  const Estimate in_graph = ordering.rule == Rule::Stream ? DeviceModel::kLagInBranch : DeviceModel::kLagAcrossBranches;
  return std::min(lag, in_graph.at(program.outlook));
}

}  // namespace

std::vector<Agenda::Arc> Agenda::list_arcs() const {
  const Orderings orderings = derive_orderings(program_);
  std::vector<Arc> arcs;
  arcs.reserve(program_.steps.size() + program_.works.size() + orderings.all.size());
  for (const StepId id : program_.steps.ids()) {
    const Step& step = program_.steps[id];
    if (step.previous == kNone) continue;
    arcs.push_back({node(step.previous), node(id), step.cost});
    if (const GpuWork* work = program_.work_of(id))
      arcs.push_back({node(step.previous), node(step.work, kReady), work->issue_offset + work->issue_lag});
  }
  for (const Ordering& ordering : orderings.all) {
    const Rule rule = ordering.rule;
    if (rule == Rule::Noticed) continue;
    arcs.push_back({from_work(rule) ? node(program_.steps[ordering.from].work, from_start(rule) ? kStart : kEnd)
                                    : node(ordering.from),
                    to_work(rule) ? node(program_.steps[ordering.to].work, kReady) : node(ordering.to),
                    lag_of(program_, ordering)});
    if (const GpuWork* stalled = rule == Rule::Lock ? program_.work_of(ordering.to) : nullptr)
      arcs.push_back({node(ordering.from), node(program_.steps[ordering.to].work, kReady),
                      stalled->issue_offset + stalled->issue_lag});
  }
  return arcs;
}

Agenda::Agenda(const Program& program)
    : program_(program),
      first_step_node_(static_cast<Index>(program.works.size()) * kPhases),
      time_(first_step_node_ + program.steps.size()),
      waiting_for_(time_.size()),
      first_arc_(time_.size() + 2) {
  const std::vector<Arc> arcs = list_arcs();
  for (const Arc& arc : arcs) {
    ++first_arc_[arc.from + 2];
    ++waiting_for_[arc.to];
  }
  std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
  passed_.reserve(time_.size());
  arcs_.resize(arcs.size());
  for (const Arc& arc : arcs) arcs_[first_arc_[arc.from + 1]++] = arc;

  for (const StepId id : program.steps.ids()) {
    const Step& step = program.steps[id];
    time_[node(id)] = std::max(step.release, step.previous == kNone ? step.cost : 0);
    if (waiting_for_[node(id)] == 0) known_.push_back(node(id));
    if (step.work == kNone) continue;
    time_[node(step.work, kReady)] = program.works[step.work].release;
    if (waiting_for_[node(step.work, kReady)] == 0) ready_.push_back(step.work);
  }
}

void Agenda::settle(Index moment, double time) {
  time_[moment] = time;
  known_.push_back(moment);
}

void Agenda::release(Index moment) {
  if (moment < first_step_node_) {
    ready_.emplace_back(moment / kPhases);
  } else {
    known_.push_back(moment);
  }
}

const std::vector<WorkId>& Agenda::take_ready() {
  while (!known_.empty()) {
    const Index from = known_.back();
    known_.pop_back();
    passed_.push_back(from);
    for (const Arc& arc : arcs_from(from)) {
      if (waiting_for_[arc.to] == 0) continue;
      time_[arc.to] = std::max(time_[arc.to], time_[from] + arc.lag);
      if (--waiting_for_[arc.to] == 0) release(arc.to);
    }
  }
  taken_.clear();
  taken_.swap(ready_);
  return taken_;
}

bool Agenda::break_circle() {
  // Nearly every circle in a recording passes through a thread, so steps are tried first.
  for (; unbroken_ < time_.size(); ++unbroken_) {
    const auto moment = static_cast<Index>((first_step_node_ + unbroken_) % time_.size());
    if (waiting_for_[moment] == 0) continue;
    waiting_for_[moment] = 0;
    release(moment);
    return true;
  }
  return false;
}

}  // namespace whywait::analysis
