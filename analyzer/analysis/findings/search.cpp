#include "analyzer/analysis/findings/search.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostMoves = 6;
constexpr std::size_t kPartsTriedAlone = 8;
constexpr double kNeedlessShare = 0.02;  // Of a move's gain: a part that adds less is left out.

std::vector<Choice> joined(std::vector<Choice> first, const std::vector<Choice>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Search {
 public:
  Search(const Replay& replay, const std::vector<Fix>& fixes) : replay_(replay), current_(replay.untraced()) {
    plan_.untraced = current_.length;
    for (const Fix& fix : fixes) open_.push_back({&fix, fix.parts});
  }

  Plan run() {
    while (plan_.untraced > 0 && taken_.size() < kMostMoves && try_move(false)) continue;
    while (plan_.untraced > 0 && taken_.size() < 2 * kMostMoves && try_move(true)) continue;
    for (const Choice& choice : open_) plan_.rejected.emplace_back(choice.fix, gain_alone(choice));
    return std::move(plan_);
  }

 private:
  /// A change that would deadlock the program gains nothing.
  double gain(const std::vector<Choice>& choices) const {
    const Replay::Total total = replay_.run(edit_of(joined(taken_, choices)));
    return total.circles > current_.circles ? 0 : current_.length - total.length;
  }

  double gain_alone(const Choice& choice) {
    const auto known = alone_.find(choice.fix);
    return known != alone_.end() ? known->second : alone_[choice.fix] = gain({choice});
  }

  bool too_small(const Choice& choice) {
    return choice.fix->least_gain > 0 && gain_alone(choice) < choice.fix->least_gain * plan_.untraced;
  }

  bool try_move(bool conditional) {
    const double threshold = plan_.untraced * (conditional ? kConditionalThreshold : kSureThreshold);
    std::vector<Choice> allowed;
    std::copy_if(open_.begin(), open_.end(), std::back_inserter(allowed),
                 [&](const Choice& choice) { return (conditional || !choice.fix->conditional) && !too_small(choice); });
    const Choice* best = nullptr;
    for (const Choice& choice : allowed) {
      if (best == nullptr || gain_alone(choice) > gain_alone(*best)) best = &choice;
    }
    if (best == nullptr) return false;
    if (gain_alone(*best) >= threshold) return take({*best}, gain_alone(*best), threshold, conditional);
    if (allowed.size() < 2) return false;

    double together = gain(allowed);
    if (together < threshold) return false;
    for (std::size_t at = allowed.size(); at-- > 0;) {
      std::vector<Choice> without = allowed;
      without.erase(without.begin() + static_cast<std::ptrdiff_t>(at));
      const double rest = without.size() < 2 ? 0 : gain(without);
      if (together - rest < threshold / 3 && rest >= threshold) allowed = std::move(without), together = rest;
    }
    // Small gains that merely add up are not one finding.
    double apart = 0;
    for (const Choice& choice : allowed) apart += std::max(0.0, gain_alone(choice));
    return together - apart >= threshold / 2 && take(std::move(allowed), together, threshold, conditional);
  }

  /// Leaves out the parts that add next to nothing: each is an edit that the user would make in vain.
  void trim(std::vector<Choice>& choices, Choice& choice, double whole, double threshold) const {
    const double least = std::max(threshold, whole * (1 - kNeedlessShare));
    const auto try_without = [&](std::size_t first, std::size_t last) {
      std::vector<Part> all = choice.parts;
      choice.parts.erase(choice.parts.begin() + static_cast<std::ptrdiff_t>(first),
                         choice.parts.begin() + static_cast<std::ptrdiff_t>(last));
      if (gain(choices) < least) choice.parts = std::move(all);
    };
    if (choice.parts.size() > kPartsTriedAlone) try_without(kPartsTriedAlone, choice.parts.size());
    for (std::size_t at = std::min(choice.parts.size(), kPartsTriedAlone); at-- > 0 && choice.parts.size() > 1;)
      try_without(at, at + 1);
  }

  /// One choice per fix, and first the one that the move would miss most.
  void put_in_order(Move& move) const {
    std::map<const Fix*, std::vector<Part>> parts;
    for (const Choice& choice : move.choices)
      parts[choice.fix].insert(parts[choice.fix].end(), choice.parts.begin(), choice.parts.end());
    move.choices.clear();
    std::map<const Fix*, double> without;
    for (auto& [fix, kept] : parts) {
      std::vector<Choice> others = taken_;
      std::erase_if(others, [left_out = fix](const Choice& choice) { return choice.fix == left_out; });
      if (parts.size() > 1) without[fix] = replay_.run(edit_of(others)).length;
      move.choices.push_back({fix, std::move(kept)});
    }
    std::stable_sort(move.choices.begin(), move.choices.end(),
                     [&](const Choice& a, const Choice& b) { return without[a.fix] > without[b.fix]; });
  }

  bool take(std::vector<Choice> choices, double whole, double threshold, bool conditional) {
    for (Choice& choice : choices) {
      std::erase_if(open_, [&](const Choice& open) { return open.fix == choice.fix; });
      const std::vector<Part> all = choice.parts;
      trim(choices, choice, whole, threshold);
      // What was left out may come to matter once other fixes are in.
      Choice rest{choice.fix};
      std::copy_if(all.begin(), all.end(), std::back_inserter(rest.parts), [&](const Part& part) {
        return std::none_of(choice.parts.begin(), choice.parts.end(),
                            [&](const Part& kept) { return kept.key == part.key; });
      });
      if (!rest.parts.empty()) open_.push_back(std::move(rest));
    }
    taken_ = joined(std::move(taken_), choices);
    const double before = current_.length;
    current_ = replay_.run(edit_of(taken_));
    Move move{std::move(choices), conditional, before, current_.length};
    // It gains more than a move that beat it before, so that move is what unlocked it.
    while (!plan_.moves.empty() && plan_.moves.back().conditional == conditional &&
           move.gain() > plan_.moves.back().gain()) {
      move = {joined(std::move(plan_.moves.back().choices), move.choices), conditional, plan_.moves.back().before,
              move.after};
      plan_.moves.pop_back();
    }
    put_in_order(move);
    plan_.moves.push_back(std::move(move));
    alone_.clear();
    return true;
  }

  const Replay& replay_;
  Replay::Total current_;
  std::vector<Choice> open_, taken_;
  std::map<const Fix*, double> alone_;  // On top of what is taken.
  Plan plan_;
};

}  // namespace

Edit edit_of(const std::vector<Choice>& choices) {
  std::map<const Fix*, Keys> keys;  // Fixes lie in one vector, so this is their order.
  for (const Choice& choice : choices) {
    for (const Part& part : choice.parts) keys[choice.fix].insert(part.key);
  }
  return [keys = std::move(keys)](Scene& scene) {
    for (const auto& [fix, chosen] : keys) fix->apply(scene, chosen);
  };
}

Plan search_fixes(const Replay& replay, const std::vector<Fix>& fixes) { return Search(replay, fixes).run(); }

}  // namespace whywait::analysis
