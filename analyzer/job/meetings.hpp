#pragma once

#include "analyzer/job/clocks.hpp"

namespace whywait::job {

struct Attendee {
  Index member = 0;
  CallKey call = kNone;
};

/// A value for each kept call of each member.
template <typename Value>
class ByCall {
 public:
  ByCall(const std::vector<Member>& members, Value value) {
    for (const Member& member : members) {
      std::vector<std::size_t>& firsts = firsts_.emplace_back();
      for (const Series& series : member.communication.series) {
        firsts.push_back(values_.size());
        values_.resize(values_.size() + series.calls.size(), value);
      }
    }
  }

  Value& operator[](Attendee who) { return values_[place(who)]; }
  const Value& operator[](Attendee who) const { return values_[place(who)]; }

 private:
  std::size_t place(Attendee who) const { return firsts_[who.member][who.call / kCallsKept] + who.call % kCallsKept; }

  std::vector<std::vector<std::size_t>> firsts_;
  std::vector<Value> values_;
};

/// No taker can leave its call until every giver has come to its own.
struct Meeting {
  std::vector<Attendee> givers, takers;
  bool of_equals = false;  // As in an all-reduce. Otherwise the data flows one way.
};

/// Who waited for whom in a job's communication.
struct Meetings {
  struct Call {
    bool matched = false, came_last = false;
    Time waited = 0;  // For the last giver. The rest of its time is transfer.
    std::optional<std::uint64_t> bytes;
  };

  Clocks clocks;
  std::vector<Meeting> all;
  ByCall<Call> calls;
  bool lacks_ranks = false;  // Some group has more of them than are here.
};

/// Also splits each member's series into transfer and waiting, unless it is a saved result that has only that split.
Meetings find_meetings(std::vector<Member>& members);

}  // namespace whywait::job
