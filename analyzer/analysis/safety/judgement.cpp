#include "analyzer/analysis/safety/judgement.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

template <typename Map>
auto values_of(const Map& map) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (const auto& [key, value] : map) values.push_back(value);
  return values;
}

}  // namespace

StepName name_step(const Program& program, StepId id, const model::Use* use) {
  const Step& step = program.steps[id];
  if (step.kind != StepKind::HostWork)
    return {step.call, step.work == kNone ? kNone : program.works[step.work].op, false, use};
  return {step.previous == kNone ? step.call : program.steps[step.previous].call, kNone, true};
}

Likeness likeness_of(const Graph& graph, const Program& program, StepId id) {
  const Step& step = program.steps[id];
  const SiteKey site =
      program.steps[step.kind == StepKind::HostWork && step.previous != kNone ? step.previous : id].site;
  const OpId op = name_step(program, id).op;
  if (op == kNone) return {site, 0};
  return {site, (std::uint64_t{graph.ops.name[op]} + 1) * model::kOpKinds + static_cast<Index>(graph.ops.kind[op])};
}

Safety Judgement::safety() const {
  const bool all_checked = std::ranges::all_of(lost_, [](const auto& pair) { return pair.second.checked; });
  if (refused() || !doubts_.empty() || !remedies_.empty() || !suspects_.empty() || !changing_.empty() || !all_checked)
    return Safety::Unchecked;
  return lost_.empty() && !adds_buffer_ ? Safety::KeepsOrder : Safety::NoSharedDataSeen;
}

std::vector<LostPair> Judgement::lost() const {
  std::vector<LostPair> pairs = values_of(lost_);
  std::stable_sort(pairs.begin(), pairs.end(), [](const LostPair& a, const LostPair& b) {
    return std::pair(-a.count, a.second.call) < std::pair(-b.count, b.second.call);
  });
  return pairs;
}

std::vector<Suspect> Judgement::suspects() const { return values_of(suspects_); }

std::vector<ChangingArgument> Judgement::changing_arguments() const {
  std::vector<ChangingArgument> arguments = values_of(changing_);
  std::ranges::stable_sort(arguments, {}, &ChangingArgument::op);
  return arguments;
}

Mends Judgement::mends(bool with_buffers) const {
  Mends chosen;
  if (!refused() || refusals_.begin()->first < Objection::Races) return chosen;
  for (const Mend& mend : mends_) {
    if (!chosen.empty() && chosen.begin()->adds_buffer() && mend.kind != chosen.begin()->kind) break;
    const bool implied =
        mend.kind == Mend::Kind::WaitForEarlier && chosen.contains({Mend::Kind::Wait, mend.site, mend.waiter});
    if ((with_buffers || !mend.adds_buffer()) && !implied) chosen.insert(mend);
  }
  return chosen;
}

}  // namespace whywait::analysis
