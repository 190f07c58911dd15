#pragma once

#include "analyzer/analysis/result/finding.hpp"

namespace whywait::analysis {

/// All but the last are what the critical path is split into. The tracer is never a verdict.
enum class Bound : std::uint8_t {
  Sms,
  Link,
  Launches,
  HostWork,
  Collectives,
  Waits,
  PageFaults,
  Unknown,
  Tracer,
  Failed
};
inline constexpr std::size_t kPathParts = 9;
inline constexpr std::array kPathBounds{Bound::Sms,        Bound::Link,        Bound::Launches,
                                        Bound::HostWork,   Bound::Collectives, Bound::Waits,
                                        Bound::PageFaults, Bound::Unknown,     Bound::Tracer};

/// As in the JSON result: "host_work".
std::string_view bound_key(Bound bound);
std::optional<Bound> bound_from_key(std::string_view key);
/// What that part of the critical path is called, and what is in it.
std::string_view path_title(Bound bound);
std::string_view path_meaning(Bound bound);

struct PathPart {
  Time ns = 0;
  std::string largest;  // The kernel, copy or place that has most of it.
  Time largest_ns = 0;
  Cause cause = Cause::Unknown;
  OpId op = kNone;  // What `whywait explain` shows that by.
};

/// It sums to the steady part.
using CriticalPath = EnumArray<Bound, PathPart, kPathParts>;

struct Verdict {
  /// Begins the headline if work never ended. A saved result keeps no other sign of that.
  static constexpr std::string_view kStuck = "Stuck";

  Bound bound = Bound::Waits;
  std::string headline;            // One sentence on what bounds the program.
  Statement detail;                // Its text may be empty.
  std::vector<Statement> reasons;  // Why its main streams do or do not overlap, and what else slows it.

  std::string text() const { return detail.text.empty() ? headline : headline + " " + detail.text; }
  bool is_stuck() const { return headline.starts_with(kStuck); }
  /// The run's figures then say how it broke, not how fast it is.
  bool went_wrong() const { return bound == Bound::Failed || is_stuck(); }
};

/// The calls of one API that returned one error.
struct FailedCalls {
  Place first;  // With the count of all.
  model::ErrorCode code = 0;
  std::string name;
  bool loses_work = false;  // They were to launch, copy or fill.
};

}  // namespace whywait::analysis
