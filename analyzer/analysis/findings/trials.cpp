#include "analyzer/analysis/findings/trials.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

constexpr std::size_t kEditsKept = 3;  // What is taken, and a candidate with and without it.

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

Trials::Edits::iterator Trials::find_edits(std::span<const Choice> choices) const {
  return std::ranges::find_if(latest_edits_, [&](const auto& row) { return std::ranges::equal(row.first, choices); });
}

Trials::Edits::iterator Trials::make_edits(const Choices& choices, Survey* survey) const {
  const Choices earlier(choices.begin(), choices.end() - 1);
  const auto base = earlier.empty() ? latest_edits_.end() : find_edits(earlier);
  const bool has_base = base != latest_edits_.end();
  if (has_base) latest_edits_.splice(latest_edits_.begin(), latest_edits_, base);
  const bool has_spare = latest_edits_.size() == kEditsKept && latest_edits_.back().first == earlier;
  const auto row =
      latest_edits_.size() < kEditsKept ? latest_edits_.emplace(latest_edits_.end()) : --latest_edits_.end();
  const std::vector<Program>& from = has_base ? base->second : replay_.programs();
  row->first = choices;
  row->second.resize(from.size());
  for (std::size_t at = 0; at < from.size(); ++at) {
    if (!has_spare) copy_for_editing(from[at], row->second[at]);
    apply(row->second[at], has_base ? Choices{choices.back()} : choices, choices.back().fix, survey, nullptr);
  }
  // Most fixes find nothing to do, and so leave a copy that the next can start from.
  if (survey != nullptr && !survey->edits && choices.back().mends.empty()) {
    row->first = earlier;
  } else {
    latest_edits_.splice(latest_edits_.begin(), latest_edits_, row);
  }
  return row;
}

const std::vector<Program>& Trials::edited(const Choices& choices) const {
  if (choices.empty()) return replay_.programs();
  const auto row = find_edits(choices);
  if (row == latest_edits_.end()) return make_edits(choices, nullptr)->second;
  latest_edits_.splice(latest_edits_.begin(), latest_edits_, row);
  return row->second;
}

Rewrite Trials::rewrite(Choices choices) const {
  return [this, choices = std::move(choices)](Program& program) { apply(program, choices, nullptr, nullptr, nullptr); };
}

Replay::Total Trials::run(const Choices& choices, Outlook outlook) const {
  if (choices.empty() && outlook == Outlook::Expected) return replay_.untraced();
  const Choices ordered = in_fix_order(choices);
  return recall(runs_, {ordered, outlook}, [&] {
    return outlook == Outlook::Expected ? Replay::total_of(edited(ordered)) : replay_.run(rewrite(ordered), outlook);
  });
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
    edited(earlier);  // Most surveys build on the same.
    make_edits(joined(earlier, {choice}), &survey);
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
  const std::vector<Program>& before = edited(in_fix_order(others));
  const std::vector<Program>& after = edited(in_fix_order(joined(others, {choice})));
  for (std::size_t at = 0; at < before.size() && !validator.judgement().refused(); ++at)
    validator.compare(before[at], after[at]);
  for (const Program& seam : replay_.seams()) compare(seam, others, &found);
  // Made alone it may race, which only buffers can show of a fix that is unchecked anyway.
  if (others.empty() || (validator.judgement().safety() == Safety::Unchecked && !graph_.process.buffers.recorded))
    return validator.judgement();
  for (const Program& program : replay_.programs()) compare(program, {}, &found);
  for (const Program& seam : replay_.seams()) compare(seam, {}, &found);
  return validator.judgement();
}

}  // namespace whywait::analysis
