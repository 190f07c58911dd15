#include "analyzer/analysis/device/buckets.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/tunables.hpp"

namespace whywait::analysis {

double bucket_time(std::span<const BucketPiece> pieces) {
  constexpr double kSlowNetwork = 3;  // Bytes per nanosecond: 25 Gbit/s.
  const auto is_all_latency = [](const BucketPiece& piece) { return piece.bytes && *piece.bytes <= kSmallCopyBytes; };
  std::vector<double> small, all;
  for (const BucketPiece& piece : pieces) {
    all.push_back(piece.time);
    if (is_all_latency(piece)) small.push_back(piece.time);
  }
  const double latency = median(std::move(small), quantile(std::move(all), 0.1));
  double total = latency;
  for (const BucketPiece& piece : pieces)
    total += is_all_latency(piece) ? std::min(piece.time, static_cast<double>(*piece.bytes) / kSlowNetwork)
                                   : std::max(0.0, piece.time - latency);
  return total;
}

}  // namespace whywait::analysis
