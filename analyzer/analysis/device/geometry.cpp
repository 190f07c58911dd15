#include "analyzer/analysis/device/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace whywait::analysis {
namespace {

constexpr double kWarp = 32;
constexpr double kRegisterUnit = 256;                // Registers are given to a warp in multiples of this.
constexpr double kReservedSharedBytes = 1024;        // Per block, from compute capability 8.
constexpr double kBytesPerWave = 4.0 * 1024 * 1024;  // Of the driver's own copy and fill kernels, roughly.

Shape kernel_shape(const model::Device& device, const model::Launch& launch, double sms) {
  const double blocks = launch.blocks(), warps = warps_per_block(launch);
  if (blocks == 0 || warps == 0 || sms <= 0) return {};

  double per_sm =
      std::min<double>(device.max_blocks_per_sm.value_or(32), device.max_threads_per_sm.value_or(2048) / kWarp / warps);
  if (launch.registers != 0) {
    const double per_warp = std::ceil(launch.registers * kWarp / kRegisterUnit) * kRegisterUnit;
    per_sm = std::min(per_sm, device.registers_per_sm.value_or(65536) / per_warp / warps);
  }
  if (launch.shared_bytes != 0 && device.shared_bytes_per_sm) {
    const double reserved = device.compute_major.value_or(0) >= 8 ? kReservedSharedBytes : 0;
    per_sm = std::min(per_sm, *device.shared_bytes_per_sm / (launch.shared_bytes + reserved));
  }
  const double resident = std::max(1.0, std::floor(per_sm)) * sms;
  const double waves = std::ceil(blocks / resident);
  const double at_once = std::min(blocks, resident);
  return {.slots = static_cast<float>(at_once / resident),
          .last_slots = static_cast<float>((blocks - (waves - 1) * resident) / resident),
          .waves = static_cast<float>(waves),
          .sms = static_cast<float>(std::min(blocks, sms) / *device.sm_count),
          .warps_per_sm = static_cast<float>(warps * std::max(1.0, at_once / sms)),
          .blocks_per_sm = static_cast<float>(resident / sms),
          .known = true};
}

}  // namespace

double warps_per_block(const model::Launch& launch) { return std::ceil(launch.threads_per_block() / kWarp); }

double count_threads(const model::Launch& launch) { return launch.blocks() * launch.threads_per_block(); }

Geometry::Geometry(const model::Process& process) : process_(process) {
  std::map<std::pair<Index, int>, std::size_t> known;
  for (const model::Stream& stream : process.streams) {
    const model::Device& device = process.devices[stream.device];
    const int all = device.sm_count.value_or(0), sms = std::min(all, stream.sm_count.value_or(all));
    const auto [row, fresh] = known.try_emplace({stream.device, sms}, shapes_.size());
    first_shape_.push_back(row->second);
    if (!fresh) continue;
    for (const model::Launch& launch : process.launches) shapes_.push_back(kernel_shape(device, launch, sms));
  }
}

Shape Geometry::of(OpId op) const {
  const auto& ops = process_.ops;
  if (is_kernel(ops.kind[op])) {
    return ops.launch[op] == kNone ? Shape{} : shapes_[first_shape_[ops.stream[op]] + ops.launch[op]];
  }
  return copy_shape(ops.bytes[op]);
}

double fills_beside(const Shape& kernel, const Shape& neighbour) {
  constexpr double kLeastLeft = 0.1, kRounding = 1e-4;
  // On each SM that it reaches, the neighbour takes the room of a whole number of blocks.
  const double displaced = std::ceil(neighbour.slots / neighbour.sms * kernel.blocks_per_sm - kRounding);
  const double left = 1 - neighbour.sms * std::min(1.0, displaced / kernel.blocks_per_sm);
  return (kernel.waves - 1 + kernel.last_slots) / std::max(left, kLeastLeft) - kRounding;
}

Shape copy_shape(std::uint64_t bytes) {
  const double waves = std::max(static_cast<double>(bytes), 1.0) / kBytesPerWave;
  const auto share = static_cast<float>(std::min(1.0, waves));
  return {
      .slots = share, .last_slots = share, .waves = static_cast<float>(std::ceil(waves)), .sms = share, .known = true};
}

}  // namespace whywait::analysis
