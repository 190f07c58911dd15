#pragma once

#include "analyzer/analysis/findings/trials.hpp"

namespace whywait::analysis {

/// What `choices` gain on top of `under` in the replay, if all that the trace cannot show turns out poor or good.
double gain_at(const Trials& trials, const Choices& under, const Choices& choices, Outlook outlook);

/// Whether they gain in the poor outlook. Work drifts only where a change may give it new neighbours.
bool gains_at_worst(const Trials& trials, const Choices& under, const Choices& choices);

/// Whether a change of this safety gains enough to be offered, and something even at worst.
bool is_worth_making(const Trials& trials, const Choices& under, const Choices& choices, Safety safety);

inline double least_gain(Safety safety) { return safety == Safety::Unchecked ? kLeastUncheckedGain : kLeastGain; }

}  // namespace whywait::analysis
