#include "analyzer/analysis/findings/trials.hpp"

#include <algorithm>

namespace whywait::analysis {

Choices joined(Choices first, const Choices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void Trials::apply(Program& program, Choices choices, const Fix* watched, Survey* survey, const Survey* only) const {
  // Fixes lie in one vector, so this is their order.
  std::sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) { return a.fix < b.fix; });
  for (const Choice& choice : choices) {
    const bool is_watched = choice.fix == watched;
    Proposal proposal(graph_, program, choice.left_out, is_watched ? survey : nullptr, is_watched ? only : nullptr);
    proposal.make(choice.fix->edit, choice.mends);
    if (is_watched && survey != nullptr) return;
  }
}

Rewrite Trials::rewrite(Choices choices) const {
  return [this, choices = std::move(choices)](Program& program) { apply(program, choices, nullptr, nullptr, nullptr); };
}

Survey Trials::survey(const Choices& others, const Choice& choice) const {
  Survey survey;
  survey.parts_are_code = choice.fix->least_count > 0;
  const Choices all = joined(others, {choice});
  Program edited;
  for (const Program& program : replay_.programs()) apply(edited = program, all, choice.fix, &survey, nullptr);
  return survey;
}

Survey Trials::settle(const Choices& others, Choice& choice) const {
  while (true) {
    Survey found = survey(others, choice);
    const std::size_t known = choice.left_out.size();
    choice.left_out.merge(found.refused);
    std::size_t kept = 0;
    for (const Part& part : found.ranked_parts()) {
      if (choice.left_out.contains(part.key)) continue;
      if (part.count < choice.fix->least_count || ++kept > choice.fix->most_parts) choice.left_out.insert(part.key);
    }
    if (choice.left_out.size() == known) return found;
  }
}

Judgement Trials::judge(const Choices& others, const Choice& choice) const {
  Validator validator(graph_);
  // Outside the steady part the user edits only the sites that the finding names.
  const Survey found = survey(others, choice);
  Program before, after;
  const auto compare = [&](const Program& program, const Choices& context, const Survey* only) {
    if (validator.judgement().refused()) return;
    apply(before = program, context, nullptr, nullptr, nullptr);
    apply(after = program, joined(context, {choice}), choice.fix, nullptr, only);
    validator.compare(before, after);
  };
  for (const Program& program : replay_.programs()) compare(program, others, nullptr);
  for (const Program& seam : replay_.seams()) compare(seam, others, &found);
  // Made alone it may race, which only buffers can show of a fix that is unchecked anyway.
  if (others.empty() || (validator.judgement().safety() == Safety::Unchecked && !graph_.process.buffers.recorded))
    return validator.judgement();
  for (const Program& program : replay_.programs()) compare(program, {}, &found);
  for (const Program& seam : replay_.seams()) compare(seam, {}, &found);
  return validator.judgement();
}

}  // namespace whywait::analysis
