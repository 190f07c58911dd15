#pragma once

#include "analyzer/analysis/result/cause.hpp"

namespace whywait::analysis {

/// How an operation occupies the SMs, from its launch configuration. Shares are of the blocks that its context's SMs
/// can hold.
struct Shape {
  float slots = 1;          // While it has blocks left to dispatch.
  float last_slots = 1;     // During its last wave.
  float waves = 1;          // A whole number.
  float sms = 1;            // The share of all the GPU's SMs that it reaches.
  float warps_per_sm = 64;  // On those.
  float blocks_per_sm = 1;  // That fit.
  bool known = false;
};

/// Device-to-device copies and memsets run on the SMs too.
constexpr bool uses_sms(model::OpKind kind) { return !is_transfer(kind); }

double warps_per_block(const model::Launch& launch);
double count_threads(const model::Launch& launch);
/// How many times over a kernel fills the SMs that a neighbour leaves it. Its waves are the next whole number.
double fills_beside(const Shape& kernel, const Shape& neighbour);
/// Of a memset, or a copy within one device.
Shape copy_shape(std::uint64_t bytes);

class Geometry {
 public:
  explicit Geometry(const model::Process& process);

  Shape of(OpId op) const;

 private:
  const model::Process& process_;
  std::vector<Shape> shapes_;  // Per device, number of SMs and launch configuration.
  Table<StreamId, std::size_t> first_shape_;
};

}  // namespace whywait::analysis
