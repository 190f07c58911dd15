#pragma once

#include <list>

#include "analyzer/analysis/fixes/fix.hpp"
#include "analyzer/analysis/replay/replay.hpp"
#include "analyzer/analysis/safety/validator.hpp"

namespace whywait::analysis {

/// A fix, less some of its parts, and with what keeps it from racing.
struct Choice {
  const Fix* fix = nullptr;
  PartKeys left_out;
  Mends mends;

  auto operator<=>(const Choice&) const = default;
};
using Choices = std::vector<Choice>;

Choices joined(Choices first, const Choices& second);

struct Drift {
  double kernels = 1, copies = 1, host = 1;

  auto operator<=>(const Drift&) const = default;
};

/// Applies choices to the programs, in the order of their fixes, to see what they do, gain and lose. The search
/// asks most questions several times, so the answers are kept.
class Trials {
 public:
  Trials(const Graph& graph, const Replay& replay) : graph_(graph), replay_(replay) {}

  const Replay& replay() const { return replay_; }
  Rewrite rewrite(Choices choices) const;
  Replay::Total run(const Choices& choices, Outlook outlook = Outlook::Expected) const;
  /// The length where kernels, copies and host work also take so many times as long.
  double run_drifted(const Choices& choices, Outlook outlook, Drift drift) const;
  /// What `choices` save on top of `under`.
  double gain(const Choices& under, const Choices& choices) const {
    return run(under).length - run(joined(under, choices)).length;
  }
  /// What `choice` does when it is made with `others`.
  Survey survey(const Choices& others, const Choice& choice) const;
  /// The same, after leaving out the parts that cannot be made.
  Survey settle(const Choices& others, Choice& choice) const;
  /// What it loses when it is made with `others`, and when it is made alone.
  Judgement judge(const Choices& others, const Choice& choice) const;

 private:
  /// `survey` and `only` are for the fix `watched`.
  void apply(Program& program, Choices choices, const Fix* watched, Survey* survey, const Survey* only) const;
  using Edits = std::list<std::pair<Choices, std::vector<Program>>>;

  /// The replay's programs with these choices, which are in order. The result stays valid over the next call.
  const std::vector<Program>& edited(const Choices& choices) const;
  /// The same, made anew if there is a survey, which then notes what the last choice does.
  Edits::iterator make_edits(const Choices& choices, Survey* survey) const;
  Edits::iterator find_edits(std::span<const Choice> choices) const;
  Judgement validate(const Choices& others, const Choice& choice) const;

  const Graph& graph_;
  const Replay& replay_;
  mutable std::map<std::pair<Choices, Outlook>, Replay::Total> runs_;
  mutable std::map<std::tuple<Choices, Outlook, Drift>, double> drifted_runs_;
  mutable std::map<std::pair<Choices, Choice>, Survey> surveys_;
  mutable std::map<std::pair<Choices, Choice>, Judgement> judgements_;
  mutable Edits latest_edits_;      // The last to be used comes first.
  mutable Program before_, after_;  // Kept for their memory.
};

}  // namespace whywait::analysis
