#include "analyzer/analysis/replay/sharing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analyzer/analysis/program/interference.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr std::uint64_t kLinkLoadingBytes = 256 << 10;

/// Large and pinned, so that it slows the other direction.
bool loads_link(const GpuWork& work) {
  return (work.kind == OpKind::H2D || work.kind == OpKind::D2H) && !work.pageable() && work.bytes >= kLinkLoadingBytes;
}

bool shares_sms(const GpuWork& work) { return uses_sms(work.kind) && work.kind != OpKind::Collective; }

double speed_beside(const GpuWork& kernel, const GpuWork& other, Outlook outlook) {
  const std::optional<Neighbour> neighbour = neighbour_kind(other.kind, other.bytes);
  if (!neighbour) return 1;
  if (kernel.speed_beside[*neighbour] != GpuWork::kByGeometry) return kernel.speed_beside[*neighbour];
  const double usual = DeviceModel::kBesideCommunication.at(outlook);
  if (!kernel.shape.known || !other.shape.known || outlook == Outlook::Good) return usual;
  return std::min(usual, kernel.shape.waves / std::ceil(fills_beside(kernel.shape, other.shape)));
}

}  // namespace

double Sharing::slots_of(const Tenant& tenant) const {
  const GpuWork& work = program_.works[tenant.work];
  if (work.squeezes_in || !shares_sms(work)) return 0;
  return tenant.in_last_wave ? work.shape.last_slots : work.shape.slots;
}

void Sharing::add(Tenant tenant) {
  const int priority = priority_of(program_, tenant.work);
  const auto outranked = [&](const Tenant& other) { return priority_of(program_, other.work) > priority; };
  tenants.insert(std::find_if(tenants.begin(), tenants.end(), outranked), tenant);
}

const Tenant* Sharing::obstacle(WorkId work, int priority) const {
  double taken = 0, most = 0;
  const Tenant* largest = nullptr;
  for (const Tenant& tenant : tenants) {
    if (!uses_sms(program_.works[tenant.work].kind)) continue;
    if (context_of(tenant.work) != context_of(work)) return &tenant;
    if (priority_of(program_, tenant.work) > priority) continue;
    const double slots = slots_of(tenant) * partition_of(work).reached_by(partition_of(tenant.work));
    taken += slots;
    if (largest == nullptr || slots > most) largest = &tenant;
    most = std::max(most, slots);
  }
  return DeviceModel::sms_full(taken) ? largest : nullptr;
}

void Sharing::share_out(Partition partition) {
  const double saturating_warps = DeviceModel::kSaturatingWarps.at(program_.outlook);
  const auto is_inside = [&](const Tenant& tenant) {
    const Partition own = partition_of(tenant.work);
    return own.context == partition.context || (own.share == 1 && partition.share == 1);
  };
  double free = 1, load = 0;
  std::uint64_t contexts = 0;
  for (Tenant& tenant : tenants) {
    const GpuWork& work = program_.works[tenant.work];
    if (!shares_sms(work)) continue;
    const Partition own = partition_of(tenant.work);
    const double reach = partition.reached_by(own), wanted = slots_of(tenant) * reach;
    const double speed = wanted > 0 ? std::min(1.0, free / wanted) : 1;
    free = std::max(0.0, free - wanted);
    const double filled = tenant.in_last_wave ? work.shape.last_slots / work.shape.slots : 1;
    const double sms = std::min(1.0F, work.shape.sms / own.share) * reach;
    load += speed * sms * std::min(1.0, work.shape.warps_per_sm * filled / saturating_warps);
    contexts |= std::uint64_t{1} << context_of(tenant.work) % 64;
    if (is_inside(tenant)) tenant.speed = speed;
  }
  // Contexts take turns on the GPU, and a kernel's recorded duration includes the turns of the others.
  const double slowdown = std::max<double>({1, load, static_cast<double>(std::popcount(contexts))});
  for (Tenant& tenant : tenants) {
    if (shares_sms(program_.works[tenant.work]) && is_inside(tenant)) tenant.speed /= slowdown;
  }
}

void Sharing::set_speeds() {
  if (tenants.size() == 1) {
    tenants.front().speed = 1;
    return;
  }
  constexpr double kNotSet = -1;
  bool uploading = false, downloading = false, has_neighbours = false;
  for (Tenant& tenant : tenants) {
    const GpuWork& work = program_.works[tenant.work];
    tenant.speed = shares_sms(work) ? kNotSet : 1;
    uploading |= loads_link(work) && work.kind == OpKind::H2D;
    downloading |= loads_link(work) && work.kind == OpKind::D2H;
    has_neighbours |= neighbour_kind(work.kind, work.bytes).has_value();
  }
  for (const Tenant& tenant : tenants) {
    if (tenant.speed == kNotSet) share_out(partition_of(tenant.work));
  }
  const auto slowest_beside = [&](const GpuWork& work) {
    double speed = 1;
    for (const Tenant& other : has_neighbours ? std::span(tenants) : std::span<Tenant>())
      speed = std::min(speed, speed_beside(work, program_.works[other.work], program_.outlook));
    return speed;
  };
  for (Tenant& tenant : tenants) {
    const GpuWork& work = program_.works[tenant.work];
    if (loads_link(work) && uploading && downloading) {
      tenant.speed = program_.gpu_of(work).link(work.kind).two_way_speed.at(program_.outlook);
    } else if (shares_sms(work)) {
      tenant.speed *= slowest_beside(work);
    }
  }
}

}  // namespace whywait::analysis
