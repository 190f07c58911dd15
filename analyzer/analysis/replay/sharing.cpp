#include "analyzer/analysis/replay/sharing.hpp"

#include <algorithm>
#include <bit>

namespace whywait::analysis {

using model::OpKind;

double Sharing::slots_of(const Tenant& tenant) const {
  const SceneOp& op = scene_.ops[tenant.op];
  if (op.squeezes_in || !uses_sms(op.kind) || op.kind == OpKind::Collective) return 0;
  return tenant.in_last_wave ? op.shape.last_slots : op.shape.slots;
}

void Sharing::add(Tenant tenant) {
  const int priority = scene_.ops[tenant.op].priority;
  const auto outranked = [&](const Tenant& other) { return scene_.ops[other.op].priority > priority; };
  tenants.insert(std::find_if(tenants.begin(), tenants.end(), outranked), tenant);
}

const Tenant* Sharing::obstacle(Index op, int priority) const {
  const SceneOp& arriving = scene_.ops[op];
  double taken = 0;
  const Tenant* largest = nullptr;
  for (const Tenant& tenant : tenants) {
    const SceneOp& running = scene_.ops[tenant.op];
    if (!uses_sms(running.kind)) continue;
    if (running.context != arriving.context && !scene_.one_context) return &tenant;
    if (running.priority > priority) continue;
    taken += slots_of(tenant);
    if (largest == nullptr || slots_of(tenant) > slots_of(*largest)) largest = &tenant;
  }
  return taken > 1 - kRoomForABlock ? largest : nullptr;
}

void Sharing::set_speeds() {
  if (tenants.size() == 1) {
    tenants.front().speed = 1;
    return;
  }
  double free = 1, load = 0;
  bool uploading = false, downloading = false;
  std::uint64_t contexts = 0;
  for (Tenant& tenant : tenants) {
    const SceneOp& op = scene_.ops[tenant.op];
    tenant.speed = 1;
    uploading |= op.loads_link && op.kind == OpKind::H2D;
    downloading |= op.loads_link && op.kind == OpKind::D2H;
    if (!uses_sms(op.kind) || op.kind == OpKind::Collective) continue;
    if (const double wanted = slots_of(tenant); wanted > 0) {
      tenant.speed = std::min(1.0, free / wanted);
      free = std::max(0.0, free - wanted);
    }
    const double filled = tenant.in_last_wave ? op.shape.last_slots / op.shape.slots : 1;
    load += tenant.speed * op.shape.sms * std::min(1.0, op.shape.warps_per_sm * filled / scene_.saturating_warps);
    contexts |= std::uint64_t{1} << (scene_.one_context ? 0 : op.context % 64);
  }
  // Contexts take turns on the GPU, and a kernel's recorded duration includes the turns of the others.
  const double slowdown = std::max<double>({1, load, static_cast<double>(std::popcount(contexts))});
  for (Tenant& tenant : tenants) {
    const SceneOp& op = scene_.ops[tenant.op];
    if (op.loads_link && uploading && downloading) {
      tenant.speed = scene_.two_way_speed[op.device][op.kind == OpKind::D2H ? 1 : 0];
    } else if (uses_sms(op.kind) && op.kind != OpKind::Collective) {
      tenant.speed /= slowdown;
    }
  }
}

}  // namespace whywait::analysis
