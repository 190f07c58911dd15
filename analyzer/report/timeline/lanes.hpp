#pragma once

#include "analyzer/analysis/analyze.hpp"
#include "analyzer/analysis/intervals.hpp"
#include "analyzer/report/timeline/labels.hpp"

/// A process laid out as lanes of slices, which the page and the Perfetto export both draw.
namespace whywait::report {

/// Operations and calls share one numbering: the operations keep their rows, and the calls follow.
inline model::Index call_item(const model::Process& process, model::CallId call) {
  return call == model::kNone ? model::kNone : process.ops.size() + call.row();
}

struct Slice {
  model::Interval when;
  model::Index label = 0;
  model::Index item = model::kNone;  // The operation or call; for a wait, the operation that waited.
  model::Index link = model::kNone;  // An operation's call; for a wait or a blocked call, what it waited for.
};

enum class LaneKind : std::uint8_t { Ranges, Calls, HostCode, Stalls, Stream, Engine };

struct Lane {
  using Row = std::vector<Slice>;  // In order, and without overlap.

  LaneKind kind = LaneKind::Stream;
  std::string group;  // "Host", "GPU 0"
  std::string name;
  std::string note;  // "calls", "priority -5"
  std::vector<Row> rows;
  std::uint64_t crowded_out = 0;  // Slices for which there was no row left.

  /// The first row that is free at `start`, or null if the lane is full. Ask in order of start.
  Row* row_for(model::Time start);
  void add(const Slice& slice);
};

/// What starts or runs in `shown`. Lanes with nothing in them are left out.
std::vector<Lane> recorded_lanes(const model::Process& process, const analysis::Result& result,
                                 const analysis::Detail& detail, const analysis::IntervalSet& shown, Labels& labels);

/// The replay of what was recorded in `shown`, moved later by `shift`.
std::vector<Lane> predicted_lanes(const model::Process& process, const analysis::Preview& preview, model::Time shift,
                                  const analysis::IntervalSet& shown, Labels& labels);

}  // namespace whywait::report
