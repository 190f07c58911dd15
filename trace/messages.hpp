#pragma once

#include <cstdint>

namespace whywait::trace {

/// Who gives what to whom. The numbers are stored in traces.
enum class Pattern : std::uint8_t {
  None = 0,
  AllReduce = 1,
  AllGather = 2,
  ReduceScatter = 3,
  AllToAll = 4,
  Barrier = 5,
  Broadcast = 6,
  Scatter = 7,
  Reduce = 8,
  Gather = 9,
  Send = 10,
  Receive = 11,
};

/// A row of the table `messages`, without its times. A negative number is not known.
struct Message {
  std::uint64_t communicator = 0;
  std::int64_t sequence = -1, bytes = -1;
  std::int32_t ranks = -1, rank = -1, peer = -1, tag = -1;
  Pattern pattern = Pattern::None;
};

}  // namespace whywait::trace
