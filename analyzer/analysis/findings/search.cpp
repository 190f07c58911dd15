#include "analyzer/analysis/findings/search.hpp"

#include <algorithm>

#include "analyzer/analysis/findings/gain_range.hpp"
#include "analyzer/analysis/findings/mending.hpp"
#include "analyzer/analysis/findings/trimming.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostMoves = 6;  // Of each safety.
constexpr std::size_t kPartsJudgedAlone = 8;

bool mends(const Choices& choices, Index problem) {
  return std::any_of(choices.begin(), choices.end(),
                     [&](const Choice& choice) { return choice.fix->problem == problem; });
}

/// `choices` without those that `others` are alternatives to.
Choices without(Choices choices, const Choices& others) {
  std::erase_if(choices, [&](const Choice& choice) { return mends(others, choice.fix->problem); });
  return choices;
}

struct Candidate {
  Choice choice;
  double gain = 0;  // On top of what is taken, in place of any alternative that is.
  std::optional<Safety> safety;
  bool barred = false;
  std::optional<bool> gains_at_worst;
};

class Search {
 public:
  Search(const Trials& trials, const std::vector<Fix>& fixes)
      : trials_(trials), fixes_(fixes), untraced_(trials.run({})), current_(untraced_) {}

  Plan run() {
    if (untraced_.length <= 0) return {};
    list_candidates();
    for (const bool checked : {true, false}) {
      for (std::size_t taken = 0; taken < kMostMoves && try_move(checked); ++taken) list_candidates();
    }
    const Choices all = taken();
    for (Candidate& candidate : candidates_) {
      if (!candidate.barred && !is_offered(candidate.choice.fix->problem))
        plan_.rejected.push_back({candidate.choice, candidate.gain, {}, candidate.gains_at_worst == false});
    }
    for (auto& [fix, rejection] : refused_) {
      const bool mended = is_offered(fix->problem);
      if (mended) rejection.gain = gain({rejection.choice});
      if (!mended || rejection.gain >= share(kLeastUncheckedGain)) plan_.rejected.push_back(rejection);
    }
    for (std::size_t move = 0, found = plan_.moves.size(); move < found; ++move) add_alternatives(move);
    trim_parts(trials_, plan_);
    confirm_moves(trials_, plan_, share(kLeastGain));
    for (const Fix& fix : fixes_) {
      if (fix.is_bound) add_bound(fix, all);
    }
    return std::move(plan_);
  }

 private:
  double share(double part) const { return part * untraced_.length; }

  Choices taken() const { return plan_.under({.on_top_of = standing_}); }

  bool is_offered(Index problem) const {
    return std::ranges::any_of(plan_.moves, [&](const Move& move) { return mends(move.choices, problem); });
  }

  /// A change that would deadlock the program gains nothing.
  double gain_over(Replay::Total base, const Choices& choices) const {
    const Replay::Total total = trials_.run(choices);
    return total.circles > base.circles ? 0 : base.length - total.length;
  }
  double gain(const Choices& choices) const { return gain_over(current_, joined(without(taken(), choices), choices)); }

  void list_candidates() {
    candidates_.clear();
    for (const Fix& fix : fixes_) {
      const auto settled = [&](std::size_t move) {
        const Choices& choices = plan_.moves[move].choices;
        const auto is_it = [&](const Choice& choice) { return choice.fix == &fix; };
        return mends(choices, fix.problem) &&
               (!plan_.moves[move].checked || std::any_of(choices.begin(), choices.end(), is_it));
      };
      const auto replaced = [&](const Move& move) { return move.replaces.contains(fix.problem); };
      if (fix.is_bound || std::ranges::any_of(standing_, settled) || std::ranges::any_of(plan_.moves, replaced))
        continue;
      Choice choice{&fix};
      if (!trials_.settle(without(taken(), {choice}), choice).parts.empty())
        candidates_.push_back({choice, gain({choice})});
    }
  }

  /// Mends what the validator refuses or leaves it out, whichever gains more. Returns the safety of what remains, if
  /// anything does.
  std::optional<Safety> admit(const Choices& others, Choice& choice, double gain) {
    const Judgement whole = trials_.judge(others, choice);
    if (!whole.refused()) return whole.safety();
    if (gain >= share(kLeastGain)) refused_.insert_or_assign(choice.fix, Rejection{choice, gain, whole.refusals()});
    const std::optional<Choice> mended =
        whole.mends(true).empty() ? std::nullopt : mend_races(trials_, others, choice, share(kLeastGain));
    const Choice as_proposed = choice;
    const std::optional<Safety> rest = leave_out_refused(others, choice);
    const auto length = [&](const Choice& some) { return trials_.run(joined(others, {some})).length; };
    if (!mended || (rest && length(choice) < length(*mended) + share(kLeastGain) / 3)) return rest;
    if (length(*mended) < length(as_proposed) + share(kLeastGain)) refused_.erase(choice.fix);
    choice = *mended;
    return trials_.judge(others, choice).safety();
  }

  std::optional<Safety> leave_out_refused(const Choices& others, Choice& choice) const {
    const std::vector<Part> parts = trials_.survey(others, choice).ranked_parts();
    PartKeys all = choice.left_out;
    for (const Part& part : parts) all.insert(part.key);
    choice.left_out = all;
    for (std::size_t at = 0; parts.size() > 1 && at < std::min(parts.size(), kPartsJudgedAlone); ++at) {
      Choice alone{choice.fix, all, choice.mends};
      alone.left_out.erase(parts[at].key);
      if (!trials_.judge(others, alone).refused()) choice.left_out.erase(parts[at].key);
    }
    if (choice.left_out.size() == all.size()) return std::nullopt;
    const Judgement rest = trials_.judge(others, choice);
    if (rest.refused()) return std::nullopt;
    return rest.safety();
  }

  /// Judging costs more than a replay, so only what could be taken is judged.
  bool allowed(Candidate& candidate, bool checked) {
    if (checked && mends(taken(), candidate.choice.fix->problem)) return false;
    if (!candidate.safety && !candidate.barred) {
      const std::size_t left_out = candidate.choice.left_out.size();
      candidate.safety = admit(without(taken(), {candidate.choice}), candidate.choice, candidate.gain);
      candidate.barred = !candidate.safety;
      if (!candidate.barred && (candidate.choice.left_out.size() != left_out || !candidate.choice.mends.empty()))
        candidate.gain = gain({candidate.choice});
    }
    return !candidate.barred && (!checked || candidate.safety == Safety::KeepsOrder);
  }

  bool gains_at_worst(Candidate& candidate) const {
    if (!candidate.gains_at_worst)
      candidate.gains_at_worst =
          analysis::gains_at_worst(trials_, without(taken(), {candidate.choice}), {candidate.choice});
    return *candidate.gains_at_worst;
  }

  /// Of alternatives that gain about alike, the first gives up the least. Of others, it is the plainer change.
  bool beats(const Candidate& challenger, const Candidate& holder) const {
    const bool alternatives = challenger.choice.fix->problem == holder.choice.fix->problem;
    if (challenger.choice.fix->second_to == holder.choice.fix->kind) return false;
    // A graph also does away with host code that one argument would.
    if (challenger.choice.fix->stands_alone && holder.choice.fix->cause == Cause::HostWork)
      return challenger.gain > holder.gain + share(2 * kLeastGraphGain);
    return challenger.gain > holder.gain + share(alternatives ? kLeastGain : kSameGain);
  }

  bool try_move(bool checked) {
    Candidate* best = nullptr;
    for (Candidate& candidate : candidates_) {
      const auto leads = [&] {
        const double needed = candidate.choice.fix->stands_alone
                                  ? kLeastGraphGain
                                  : least_gain(candidate.safety.value_or(Safety::KeepsOrder));
        return candidate.gain >= share(needed) && (best == nullptr || beats(candidate, *best));
      };
      if (leads() && allowed(candidate, checked) && leads() && gains_at_worst(candidate)) best = &candidate;
    }
    if (best == nullptr) return try_together(checked, share(checked ? kLeastGain : kLeastUncheckedGain));
    take({best->choice}, checked);
    return true;
  }

  static Choices choices_of(const std::vector<Candidate*>& group) {
    Choices chosen;
    for (const Candidate* member : group) chosen.push_back(member->choice);
    return chosen;
  }

  double gain_without(std::vector<Candidate*> group, std::size_t at) const {
    group.erase(group.begin() + static_cast<std::ptrdiff_t>(at));
    return group.size() < 2 ? 0 : gain(choices_of(group));
  }

  /// Fixes may hide each other, so that none gains alone.
  bool try_together(bool checked, double threshold) {
    std::vector<Candidate*> group;
    for (Candidate& candidate : candidates_) {
      if (candidate.choice.fix->stands_alone || candidate.gains_at_worst == false || !allowed(candidate, checked))
        continue;
      const bool alternative = !group.empty() && group.back()->choice.fix->problem == candidate.choice.fix->problem;
      if (!alternative) group.push_back(&candidate);
      // What keeps waiting in another way hides the others as before.
      if (alternative && (beats(candidate, *group.back()) || candidate.safety > group.back()->safety))
        group.back() = &candidate;
    }
    double together = group.size() < 2 ? 0 : gain(choices_of(group));
    for (std::size_t at = group.size(); together >= threshold && at-- > 0;) {
      const double rest = gain_without(group, at);
      if (together - rest >= threshold / 3 || rest < threshold) continue;
      group.erase(group.begin() + static_cast<std::ptrdiff_t>(at));
      together = rest;
    }
    // One that races beside the others may spoil them all, so the least needed goes and the rest try again.
    while (together >= threshold && !take_together(group, together, checked, threshold)) {
      std::vector<double> rests;
      for (std::size_t at = 0; at < group.size(); ++at) rests.push_back(gain_without(group, at));
      const auto best = std::ranges::max_element(rests);
      group.erase(group.begin() + (best - rests.begin()));
      together = *best;
    }
    return together >= threshold;
  }

  bool take_together(const std::vector<Candidate*>& group, double together, bool checked, double threshold) {
    // Small gains that merely add up are not one finding. Where each has to be checked, each has to be worth that.
    double apart = 0;
    for (const Candidate* member : group) apart += std::max(0.0, member->gain);
    const double needed = (checked ? 1 : static_cast<double>(group.size())) * threshold;
    if (together - apart < threshold / 2 || together < needed) return false;
    Choices chosen = choices_of(group);
    for (Choice& choice : chosen) {
      const Choices others = without(joined(without(taken(), chosen), chosen), {choice});
      if (trials_.settle(others, choice).parts.empty()) return false;
      const std::optional<Safety> safety = admit(others, choice, 0);
      if (!safety || (checked && safety != Safety::KeepsOrder)) return false;
    }
    if (gain(chosen) < needed || !analysis::gains_at_worst(trials_, without(taken(), chosen), chosen)) return false;
    take(std::move(chosen), checked);
    return true;
  }

  double gain_of(const Move& move) const { return trials_.gain(plan_.under(move), move.choices); }

  /// A copy that is no longer made need not be pinned.
  void leave_out_needless(Move& move) const {
    const double length = trials_.run(joined(plan_.under(move), move.choices)).length;
    for (std::size_t at = move.on_top_of.size(); at-- > 0;) {
      const std::size_t earlier = move.on_top_of[at];
      const auto builds_on_it = [&](std::size_t other) {
        return std::ranges::count(plan_.moves[other].on_top_of, earlier) > 0;
      };
      Move rest = move;
      std::erase(rest.on_top_of, earlier);
      if (std::ranges::any_of(rest.on_top_of, builds_on_it) ||
          trials_.run(joined(plan_.under(rest), rest.choices)).length - length >= share(kLeastGain) / 2)
        continue;
      for (const Choice& choice : plan_.moves[earlier].choices) rest.replaces.insert(choice.fix->problem);
      move = std::move(rest);
    }
  }

  /// It gains more than a move that beat it before, so that move is what unlocked it.
  bool is_unlocked_by_last(const Move& move) const {
    if (!move.replaces.empty() || move.on_top_of.empty() || move.on_top_of.back() + 1 != plan_.moves.size())
      return false;
    const Move& last = plan_.moves.back();
    return last.replaces.empty() && last.checked == move.checked && gain_of(move) > gain_of(last) + share(kSameGain);
  }

  void take(Choices choices, bool checked) {
    Move move{.choices = std::move(choices), .checked = checked};
    for (const std::size_t earlier : standing_) {
      const Choices rest = without(plan_.moves[earlier].choices, move.choices);
      if (rest.size() == plan_.moves[earlier].choices.size()) {
        move.on_top_of.push_back(earlier);
      } else {
        move.choices = joined(std::move(move.choices), rest);
      }
    }
    leave_out_needless(move);
    while (is_unlocked_by_last(move)) {
      // The earlier move is worth making without a graph, which is much more work.
      move.follows_last = move.choices.front().fix->stands_alone;
      if (move.follows_last) break;
      move.choices = joined(std::move(plan_.moves.back().choices), move.choices);
      move.on_top_of.pop_back();
      plan_.moves.pop_back();
    }
    standing_ = move.on_top_of;
    standing_.push_back(plan_.moves.size());
    plan_.moves.push_back(std::move(move));
    current_ = trials_.run(taken());
  }

  /// One that is safer or of another kind is worth knowing of, whatever it gains beside the one that was taken.
  void add_alternatives(std::size_t index) {
    const Move move = plan_.moves[index];
    if (move.choices.size() > 1) return;
    const Fix& chosen = *move.choices.front().fix;
    const Choices under = plan_.under(move);
    const Replay::Total base = trials_.run(under);
    for (const Fix& fix : fixes_) {
      const auto offers = [&](const Move& other) {
        return std::any_of(other.choices.begin(), other.choices.end(),
                           [&](const Choice& choice) { return choice.fix == &fix; });
      };
      if (fix.problem != chosen.problem || std::any_of(plan_.moves.begin(), plan_.moves.end(), offers)) continue;
      Choice choice{&fix};
      if (trials_.settle(under, choice).parts.empty()) continue;
      const double gained = gain_over(base, joined(under, {choice}));
      const auto repeats = [&](const Move& other) {
        return other.choices.size() == 1 && other.choices.front().fix->kind == fix.kind &&
               std::abs(gained - gain_of(other)) < share(kLeastGain);
      };
      if (gained < share(kLeastGain) || std::ranges::any_of(plan_.moves, repeats)) continue;
      const Judgement judgement = trials_.judge(under, choice);
      const bool safe = judgement.safety() == Safety::KeepsOrder;
      const bool second = fix.second_to == chosen.kind && &fix > &chosen;
      const bool gives_up_less =
          &fix < &chosen &&
          (fix.kind == chosen.kind || judgement.safety() < trials_.judge(under, move.choices.front()).safety());
      if (!safe && !second && (move.checked || !gives_up_less)) continue;
      const std::optional<Choice> whole =
          judgement.refused() && second ? mend_races(trials_, under, choice, share(kLeastGain)) : choice;
      const Judgement mended = whole && !whole->mends.empty() ? trials_.judge(under, *whole) : judgement;
      if (mended.refused() || !is_worth_making(trials_, under, {*whole}, mended.safety())) continue;
      plan_.moves.push_back({{*whole}, move.on_top_of, safe && move.checked, move.replaces});
    }
  }

  /// It has to be worth naming after all the real changes, and is then scored without them.
  void add_bound(const Fix& fix, const Choices& all) {
    Choice choice{&fix};
    if (trials_.settle({}, choice).parts.empty() || trials_.gain(all, {choice}) < share(fix.least_bound)) return;
    Plan alone{{{.choices = {choice}, .checked = false}}};
    trim_parts(trials_, alone);
    if (trials_.gain({}, alone.moves.front().choices) >= share(fix.least_bound))
      plan_.moves.push_back(alone.moves.front());
  }

  const Trials& trials_;
  const std::vector<Fix>& fixes_;
  const Replay::Total untraced_;
  Replay::Total current_;
  std::vector<Candidate> candidates_;
  std::vector<std::size_t> standing_;  // The moves that no later one has replaced.
  std::map<const Fix*, Rejection> refused_;
  Plan plan_;
};

}  // namespace

Choices Plan::under(const Move& move) const {
  Choices choices;
  for (const std::size_t earlier : move.on_top_of) choices = joined(std::move(choices), moves[earlier].choices);
  return choices;
}

Plan search_fixes(const Trials& trials, const std::vector<Fix>& fixes) { return Search(trials, fixes).run(); }

}  // namespace whywait::analysis
