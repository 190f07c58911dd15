#pragma once

#include "analyzer/analysis/program/reader.hpp"

namespace whywait::analysis {

/// Replays the later half of the iterations with nothing but their steps, and the mean times that like steps took in
/// the earlier half. Returns the error as a share of their length, or nothing without two iterations.
std::optional<double> held_out_error(const ProgramReader& reader);

}  // namespace whywait::analysis
