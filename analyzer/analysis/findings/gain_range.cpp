#include "analyzer/analysis/findings/gain_range.hpp"

#include <algorithm>

#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

/// From this gain on, a fix may have given all of the work new neighbours. One that gains less has moved less of it.
constexpr double kThoroughChange = 0.2;

}  // namespace

double gain_at(const Trials& trials, const Choices& under, const Choices& choices, Outlook outlook) {
  const double before = trials.run(under).length, gain = before - trials.run(joined(under, choices)).length;
  const double reach = std::clamp(share_of(gain, before) / kThoroughChange, 0.0, 1.0);
  const auto factor = [&](const Estimate& drift) { return 1 + reach * (drift.at(outlook) - 1); };
  const Drift drift{factor(DeviceModel::kKernelDrift), factor(DeviceModel::kCopyDrift),
                    factor(DeviceModel::kHostDrift)};
  // The recording is itself one run among many.
  const double without = factor(DeviceModel::kAnotherRun) * trials.run(under, outlook).length;
  return without - trials.run_drifted(joined(under, choices), outlook, drift);
}

bool gains_at_worst(const Trials& trials, const Choices& under, const Choices& choices) {
  if (!std::ranges::all_of(choices, [](const Choice& choice) { return choice.fix->only_removes_calls; }))
    return gain_at(trials, under, choices, Outlook::Poor) > 0;
  return trials.run(joined(under, choices), Outlook::Poor).length < trials.run(under, Outlook::Poor).length;
}

bool is_worth_making(const Trials& trials, const Choices& under, const Choices& choices, Safety safety) {
  return trials.gain(under, choices) >= least_gain(safety) * trials.run({}).length &&
         gains_at_worst(trials, under, choices);
}

}  // namespace whywait::analysis
