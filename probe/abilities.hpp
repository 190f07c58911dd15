#pragma once

#include "analyzer/model/devices.hpp"
#include "probe/gpu.hpp"

namespace whywait::probe {

struct Abilities : model::Abilities {
  /// From this size on, a pinned upload reaches half the link's rate: its bytes outlast its latency.
  std::size_t worth_overlapping_bytes = 0;
  /// The CUDA_DEVICE_MAX_CONNECTIONS under which the scheduling answers hold.
  int max_connections = 0;
};

/// Runs the experiments, which fill in everything but `max_connections`.
Abilities measure_abilities(Gpu& gpu);

}  // namespace whywait::probe
