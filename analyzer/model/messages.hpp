#pragma once

#include <optional>

#include "analyzer/model/basics.hpp"

namespace whywait::model {

/// Who gives what to whom.
enum class Pattern : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Barrier,
  Broadcast,
  Scatter,
  Reduce,
  Gather,
  Send,
  Receive,
};

constexpr bool has_root(Pattern pattern) { return pattern >= Pattern::Broadcast && pattern <= Pattern::Gather; }
constexpr bool is_one_to_one(Pattern pattern) { return pattern >= Pattern::Send; }

/// This process's part in one collective, send or receive.
struct Message {
  Pattern pattern = Pattern::AllReduce;
  std::uint64_t communicator = 0;  // The same in all its ranks.
  std::optional<int> ranks, rank;
  std::optional<int> peer;  // The root, or the other end; numbered like `rank`.
  int tag = 0;
  /// Among the communicator's collectives, or the messages of this peer, way and tag. Only NCCL's count from the
  /// communicator's beginning in every rank.
  std::optional<std::uint64_t> sequence;
  std::optional<std::uint64_t> bytes;  // Of the buffer; where ranks exchange parts, of one part.
  OpId kernel = kNone;                 // None for MPI, which has the next two.
  CallId posted = kNone, completed = kNone;
};

/// What a rank's link has to carry for it, as NCCL's own tests count that.
std::optional<double> bus_bytes(const Message& message);

}  // namespace whywait::model
