#pragma once

#include "analyzer/analysis/findings/search.hpp"

namespace whywait::analysis {

/// A choice that races, with the waits or second buffers that end that; nothing if none do. `least_gain` is how much
/// more time second buffers have to save than waits alone.
std::optional<Choice> mend_races(const Trials& trials, const Choices& others, const Choice& choice, double least_gain);

/// Drops the mends that the choice can do without, as when parts of it have been left out.
void drop_needless_mends(const Trials& trials, const Choices& others, Choice& choice);

/// The search judges a move beside what was taken then, and later moves and trimming change that. This judges each as
/// it is offered, mends what races, and rejects what cannot be mended or then gains less than `least_gain`.
void confirm_moves(const Trials& trials, Plan& plan, double least_gain);

/// What its headline ends in: ", with a second buffer". Empty if it has no mends.
std::string word_mends(const Mends& mends);

}  // namespace whywait::analysis
