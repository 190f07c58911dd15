#pragma once

#include "analyzer/analysis/result/place.hpp"

namespace whywait::analysis {

/// A few iterations as the replay runs them after a fix, on the recording's clock. The tracer's cost is left in, so
/// that the two timelines compare.
struct Preview {
  struct Operation {
    OpId op = kNone;
    Interval when;
    Index stream = 0;  // A row of `streams`.
  };
  struct Stream {
    StreamId recorded = kNone;  // For one that the fix adds, the stream that it takes work from.
    std::string added;          // Its name in the snippet; empty for one that the program has.
  };
  struct Call {
    CallId call = kNone;
    Interval when;
  };
  Interval recorded;
  Interval predicted;  // Starts where `recorded` does.
  std::vector<Stream> streams;
  std::vector<Operation> operations;
  std::vector<Call> calls;
};

/// From the safest. A change that is known to race is not offered, so it has no value here.
enum class Safety : std::uint8_t { KeepsOrder, NoSharedDataSeen, Unchecked };

/// Two steps that a fix no longer keeps in order, each with its line.
struct LostOrdering {
  std::string first, second;

  bool operator==(const LostOrdering&) const = default;
};

struct Finding {
  Cause cause = Cause::Unknown;
  std::string kind;       // Which fix this is, as a stable key: "raise_priority".
  std::string fix;        // A headline: "Give stream 14 a higher priority".
  std::string diagnosis;  // Who waited, for whom, by what mechanism and where.
  std::string change;     // Code in the program's own language; may have several lines.
  std::string assumes;    // What has to hold for it to be safe, then what its gain takes for granted.
  Safety safety = Safety::Unchecked;
  std::vector<LostOrdering> lost;
  bool upper_bound = false;  // The gain depends on other ranks, or on how much of some code can go.
  Time gain_ns = 0, gain_low_ns = 0, gain_high_ns = 0;
  Time predicted_ns = 0;
  /// Findings are numbered from 1, largest gain first, but after one that they need. Those that gain only together
  /// share a number and a gain.
  int number = 0;
  std::vector<int> on_top_of;
  std::vector<int> instead_of;  // Other ways to mend the same thing.
  std::vector<Place> sites;
  std::vector<Place> buffers;  // Where those that it pins or keeps are allocated.
  SeenWait worst;
  std::optional<Preview> preview;  // With Options::previews.

  /// Whether it gives what all of some time is worth, and not what a particular change gains.
  bool is_ceiling() const { return kind == "slow_code" || kind == "cheaper_items" || kind == "limit_interference"; }
  bool conditional() const { return safety != Safety::KeepsOrder; }
};

/// A tempting change that is not worth making, or not safe to make.
struct Dismissed {
  Cause cause = Cause::Unknown;
  std::string fix;
  std::string where;  // May be empty.
  Time gain_ns = 0;
  std::string explain;
  std::string reason;    // A sentence.
  bool refused = false;  // Whatever it gains.
};

/// Two operations that nothing keeps in order, though one writes what the other is given.
struct UnorderedWrite {
  std::string pair;  // Their names, which stay when lines move.
  std::string text;
};

/// A conclusion in whole sentences.
struct Statement {
  std::string text;
  std::string explain;  // The WHAT of the `whywait explain` command that shows it; may be empty.
};

}  // namespace whywait::analysis
