#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace whywait::analysis {

struct BucketPiece {
  double time = 0;
  std::optional<std::uint64_t> bytes;
};

/// How long one collective takes that does the work of these: their latency once, and the time of all their data.
double bucket_time(std::span<const BucketPiece> pieces);

}  // namespace whywait::analysis
