#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// How an operation occupies the SMs, from its launch configuration. Shares are of the blocks that the GPU can hold.
struct Shape {
  float slots = 1;          // While it has blocks left to dispatch.
  float last_slots = 1;     // During its last wave.
  float waves = 1;          // A whole number.
  float sms = 1;            // The share of the SMs that it reaches.
  float warps_per_sm = 64;  // On those.
  bool known = false;
};

/// With less than this share free, the SMs count as full.
inline constexpr float kRoomForABlock = 0.02F;

/// Device-to-device copies and memsets run on the SMs too.
constexpr bool uses_sms(model::OpKind kind) { return !is_transfer(kind); }

class Geometry {
 public:
  explicit Geometry(const model::Process& process);

  Shape of(OpId op) const;

 private:
  const model::Process& process_;
  std::vector<Shape> shapes_;  // Per device and launch configuration.
};

/// The copy engine of a transfer within its device: both directions share one where the device has no more.
inline constexpr Index kEnginesPerDevice = 3;
inline Index engine_of(const model::Process& process, OpId op) {
  const Index device = process.device_of(op);
  const Index direction = process.ops.kind[op] == model::OpKind::H2D   ? 0
                          : process.ops.kind[op] == model::OpKind::D2H ? 1
                                                                       : 2;
  return device * kEnginesPerDevice + (process.devices[device].copy_engines == 1 ? 0 : direction);
}

}  // namespace whywait::analysis
