#pragma once

#include "analyzer/report/timeline/lanes.hpp"

namespace whywait::report {

/// As much of one process's recording as fits in an output.
struct Timeline {
  model::Interval span;         // Of everything recorded.
  analysis::IntervalSet shown;  // The stretches that `lanes` cover.
  std::uint64_t items = 0;      // The operations, calls and ranges that start in them.
  LabelTable labels;
  std::vector<Lane> lanes;
  std::vector<std::string> left_out;  // Whole sentences.
};

/// Holds everything if there are at most `most_items` operations, calls and ranges. Otherwise it holds about that many,
/// from around each finding's worst instance and a typical iteration.
Timeline make_timeline(const model::Process& process, const analysis::Result& result, const analysis::Detail& detail,
                       std::uint64_t most_items);

}  // namespace whywait::report
