#pragma once

#include "analyzer/job/blockers.hpp"
#include "analyzer/job/timing.hpp"

namespace whywait::job {

struct StallChange {
  analysis::Cause cause = analysis::Cause::Unknown;
  bool held = false;
  double before_ns = 0, after_ns = 0;  // As traced, per TimeChange::unit and GPU.
  bool changed = false;                // By more than the noise.
};

struct OverlapChange {
  analysis::Pairing pairing = analysis::Pairing::CopyCompute;
  std::optional<double> before, after;  // Achieved, as a mean over the GPUs.
};

/// A finding in either run or in both.
struct FindingChange {
  /// Borderline: in one run only, but so near the threshold for findings that noise may have moved it across.
  enum class State : std::uint8_t { Gone, New, Stays, Borderline };
  State state = State::Stays;
  std::optional<FoldedFinding> before, after;
};

/// What the findings that are gone had promised, in untraced time per TimeChange::unit.
struct Prediction {
  enum class Outcome : std::uint8_t { Arrived, Exceeded, InPart, Missed, WithinNoise };
  Outcome outcome = Outcome::Arrived;
  double gain_ns = 0, gain_low_ns = 0, gain_high_ns = 0;
  bool upper_bound = false;
  bool unchecked = false;  // One of those findings was.
};

/// So many of a diff's races are among its caveats, after those about other work.
inline constexpr std::size_t kRacesWorded = 3;

struct Diff {
  Timing before, after;
  TimeChange time;
  std::vector<StallChange> stalls;  // Every cause that has any time, largest difference first.
  std::vector<OverlapChange> overlaps;
  std::vector<FindingChange> findings;
  std::vector<NewBlocker> new_blockers, gone_blockers;
  std::optional<Prediction> prediction;
  std::vector<std::string> other_work;          // "1,000 -> 4 iterations"
  std::vector<analysis::UnorderedWrite> races;  // Those of the second run that the first does not have.
  bool failed = false;                          // Either run did, or was stuck, so nothing is compared.
  std::vector<std::string> caveats;             // Why the runs may not compare.
  bool changed = false;                         // In time, races, findings or blocking sites.
};

/// `noise`, a share of the time before, takes the place of the estimate.
Diff compare(const Job& before, const Job& after, std::optional<double> noise = std::nullopt);

}  // namespace whywait::job
