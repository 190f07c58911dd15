#pragma once

#include <algorithm>

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// The SMs that a stream's work may run on: all of its GPU's, or those of its green context.
struct Partition {
  Index context = 0;
  float share = 1;  // Of the GPU's.

  /// The share of these SMs that the other's work can reach. A trace has only the sizes, and green contexts are there
  /// to keep work apart, so two overlap no more than they must.
  float reached_by(Partition other) const {
    return context == other.context || other.share == 1 ? 1 : std::max(0.0F, share + other.share - 1) / share;
  }
};

inline Partition partition_of(const model::Process& process, StreamId id) {
  const model::Stream& stream = process.streams[id];
  const std::optional<int> all = process.devices[stream.device].sm_count;
  if (!stream.sm_count || !all) return {stream.context};
  return {stream.context, std::min(1.0F, static_cast<float>(*stream.sm_count) / static_cast<float>(*all))};
}

}  // namespace whywait::analysis
