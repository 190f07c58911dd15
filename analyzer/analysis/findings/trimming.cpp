#include "analyzer/analysis/findings/trimming.hpp"

#include <algorithm>

#include "analyzer/analysis/findings/mending.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kPartsTriedAlone = 8;

void trim_choice(const Trials& trials, Plan& plan, std::size_t index, std::size_t at) {
  Move& move = plan.moves[index];
  Choice& choice = move.choices[at];
  const std::vector<Part> parts = trials.survey(made_with(plan, move, at), choice).ranked_parts();
  if (parts.size() < 2) return;
  const auto length = [&](const Move& upto) { return trials.run(joined(plan.under(upto), upto.choices)).length; };
  const auto builds_on_it = [&](const Move& other) {
    return std::count(other.on_top_of.begin(), other.on_top_of.end(), index) > 0;
  };
  const auto top = std::find_if(plan.moves.rbegin(), plan.moves.rend(), builds_on_it);
  const double own = length(move), margin = kNeedlessShare * (trials.run(plan.under(move)).length - own);
  const double with_all = top == plan.moves.rend() ? 0 : length(*top);

  const Choice whole = choice;
  std::size_t left = parts.size();
  const auto try_without = [&](std::span<const Part> some) {
    const PartKeys before = choice.left_out;
    for (const Part& part : some) choice.left_out.insert(part.key);
    if (length(move) <= own + margin && (top == plan.moves.rend() || length(*top) <= with_all + margin)) {
      left -= some.size();
    } else {
      choice.left_out = before;
    }
  };
  if (parts.size() > kPartsTriedAlone) try_without(std::span(parts).subspan(kPartsTriedAlone));
  for (std::size_t part = std::min(parts.size(), kPartsTriedAlone); part-- > 0 && left > 1;)
    try_without({&parts[part], 1});
  if (left == parts.size()) return;
  const Judgement trimmed = trials.judge(made_with(plan, move, at), choice);
  if (trimmed.refused() || (move.checked && trimmed.safety() != Safety::KeepsOrder)) choice = whole;
}

}  // namespace

Choices made_with(const Plan& plan, const Move& move, std::size_t at) {
  Choices others = move.choices;
  others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
  return joined(plan.under(move), others);
}

void trim_parts(const Trials& trials, Plan& plan) {
  for (std::size_t move = 0; move < plan.moves.size(); ++move) {
    for (std::size_t at = 0; at < plan.moves[move].choices.size(); ++at) {
      trim_choice(trials, plan, move, at);
      drop_needless_mends(trials, made_with(plan, plan.moves[move], at), plan.moves[move].choices[at]);
    }
  }
}

}  // namespace whywait::analysis
