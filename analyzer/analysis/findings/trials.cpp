#include "analyzer/analysis/findings/trials.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

/// Fixes lie in one vector, so this is their order.
Choices in_fix_order(Choices choices) {
  std::sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) { return a.fix < b.fix; });
  return choices;
}

template <typename Answers, typename Find>
const auto& recall(Answers& answers, typename Answers::key_type question, Find find) {
  const auto known = answers.find(question);
  return known != answers.end() ? known->second : answers.emplace(std::move(question), find()).first->second;
}

}  // namespace

Choices joined(Choices first, const Choices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void Trials::apply(Program& program, Choices choices, const Fix* watched, Survey* survey, const Survey* only) const {
  for (const Choice& choice : in_fix_order(std::move(choices))) {
    const bool is_watched = choice.fix == watched;
    Proposal proposal(graph_, program, choice.left_out, is_watched ? survey : nullptr, is_watched ? only : nullptr);
    proposal.make(choice.fix->edit, choice.mends);
    if (is_watched && survey != nullptr) return;
  }
}

Rewrite Trials::rewrite(Choices choices) const {
  return [this, choices = std::move(choices)](Program& program) { apply(program, choices, nullptr, nullptr, nullptr); };
}

Replay::Total Trials::run(const Choices& choices, Outlook outlook) const {
  if (choices.empty() && outlook == Outlook::Expected) return replay_.untraced();
  return recall(runs_, {in_fix_order(choices), outlook}, [&] { return replay_.run(rewrite(choices), outlook); });
}

double Trials::run_drifted(const Choices& choices, Outlook outlook, Drift drift) const {
  const auto drifted = [&](Program& program) {
    apply(program, choices, nullptr, nullptr, nullptr);
    for (GpuWork& work : program.works) work.duration *= is_transfer(work.kind) ? drift.copies : drift.kernels;
    for (Step& step : program.steps) {
      if (step.kind == StepKind::HostWork) step.cost *= drift.host;
    }
  };
  return recall(drifted_runs_, {in_fix_order(choices), outlook, drift},
                [&] { return replay_.run(drifted, outlook).length; });
}

Survey Trials::survey(const Choices& others, const Choice& choice) const {
  Choices earlier = in_fix_order(others);
  std::erase_if(earlier, [&](const Choice& other) { return other.fix > choice.fix; });
  return recall(surveys_, {earlier, choice}, [&] {
    Survey survey;
    survey.parts_are_code = choice.fix->least_count > 0;
    const Choices all = joined(earlier, {choice});
    for (const Program& program : replay_.programs())
      apply(copy_for_editing(program, after_), all, choice.fix, &survey, nullptr);
    return survey;
  });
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
  return recall(judgements_, {in_fix_order(others), choice}, [&] { return validate(others, choice); });
}

Judgement Trials::validate(const Choices& others, const Choice& choice) const {
  Validator validator(graph_);
  // Outside the steady part the user edits only the sites that the finding names.
  const Survey found = survey(others, choice);
  const auto compare = [&](const Program& program, const Choices& context, const Survey* only) {
    if (validator.judgement().refused()) return;
    if (!context.empty()) apply(copy_for_editing(program, before_), context, nullptr, nullptr, nullptr);
    apply(copy_for_editing(program, after_), joined(context, {choice}), choice.fix, nullptr, only);
    validator.compare(context.empty() ? program : before_, after_);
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
