#pragma once

#include "analyzer/analysis/program/program.hpp"

namespace whywait::analysis {

/// Whether the second is, as a rule, there to use what the first delivers. Fixes keep such an order, since advice to
/// give it up would nearly always be useless. It says nothing of any other pair, and has no part in judging safety.
inline bool usually_feeds(const GpuWork& first, const GpuWork& second) {
  using model::OpKind;
  if (first.kind == OpKind::Collective || second.kind == OpKind::Collective) return true;
  if (first.kind == OpKind::Peer || second.kind == OpKind::Peer) return true;
  if (first.kind == OpKind::H2D || first.kind == OpKind::Memset) return is_kernel(second.kind);
  // A download that comes back up at about its size has been through the host's hands, as in a halo exchange.
  if (first.kind == OpKind::D2H) {
    return second.kind == OpKind::H2D && first.stream == second.stream && first.bytes / kBulkRatio <= second.bytes &&
           second.bytes / kBulkRatio <= first.bytes;
  }
  return second.kind == OpKind::D2H;
}

}  // namespace whywait::analysis
