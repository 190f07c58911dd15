#pragma once

#include "analyzer/analysis/result/finding.hpp"

namespace whywait::analysis {

/// Why one operation started when it did. Its moments are in order, and none is after its start.
struct Wait {
  Time issued = 0;
  Time ready = 0;           // Issued, and all that it depends on has ended.
  Time at_head = 0;         // Nothing ahead of it in its hardware queue is blocked any more.
  Time released = 0;        // Its engine or the SMs are free. The rest, up to its start, is charged to `rest`.
  OpId dependency = kNone;  // What it was not ready for, if it was issued before that ended.
  OpId ahead = kNone;       // What was blocked ahead of it until `at_head`.
  OpId holder = kNone;      // What held it until `released`.
  Cause not_ready = Cause::StreamOrder;
  Cause queued = Cause::SharedChannel;
  Cause held = Cause::SmCapacity;
  Cause rest = Cause::Dispatch;
};

using WaitTable = Table<OpId, Wait>;

/// One leg of a wait followed back in time.
struct Link {
  Interval when;
  Cause cause = Cause::Unknown;
  std::string text;
};

struct Explanation {
  std::string subject;
  std::vector<Link> links;  // Latest first.
  Time zero = 0;            // The moment at which the subject started.
  std::vector<Statement> notes;
};

}  // namespace whywait::analysis
