#include "analyzer/analysis/replay/calibrate.hpp"

#include <algorithm>
#include <queue>

#include "analyzer/analysis/replay/sharing.hpp"

namespace whywait::analysis {
namespace {

// Blocks drift apart, so the SMs begin to come free over the last few waves.
constexpr double kDrainingWaves = 2.5;
constexpr std::size_t kMostTenants = 256;

double draining_share(const SceneOp& op) {
  return op.shape.waves > 1 ? std::clamp(kDrainingWaves / op.shape.waves, 0.05, 0.5) : 0;
}

/// An operation that waited for SMs shows when its holder really let go of them.
void learn_from_holds(const Graph& graph, Scene& scene) {
  std::vector<bool> learnt(scene.ops.size(), false);
  for (const SceneOp& held : scene.ops) {
    const Wait& wait = graph.waits[held.op];
    const Index row = wait.held == Cause::SmCapacity && wait.holder != kNone ? scene.find_op(wait.holder) : kNone;
    if (row == kNone || learnt[row] || held.priority < scene.ops[row].priority) continue;
    SceneOp& holder = scene.ops[row];
    const double left = static_cast<double>(graph.ops.end[holder.op] - graph.ops.start[held.op]) /
                        static_cast<double>(std::max<Time>(1, graph.ops.duration(holder.op)));
    if (holder.shape.slots < 0.5F ||
        left > std::max(draining_share(holder), holder.shape.waves > 1 ? holder.last_wave : 0))
      continue;
    learnt[row] = true;
    holder.shape.slots = 1;
    holder.shape.last_slots = left <= 0 ? 1 : std::min(holder.shape.last_slots, 0.5F);
    if (left > 0) holder.last_wave = left;
  }
}

class Sweep {
 public:
  Sweep(const Graph& graph, Scene& scene, Index device) : ops_(graph.ops), scene_(scene), sharing_(scene) {
    for (Index row = 0; row < scene.ops.size(); ++row) {
      if (scene.ops[row].device == device) arrive(row);
    }
    advance(model::kMaxTime);
  }

 private:
  using Change = std::pair<Time, Index>;

  void arrive(Index row) {
    SceneOp& op = scene_.ops[row];
    // Work that overlaps its stream's previous kernel, by programmatic dependent launch, begins when that one ends.
    const Time end = ops_.end[op.op], start = end - static_cast<Time>(op.work);
    advance(std::max(now_, start));
    if (sharing_.tenants.size() >= kMostTenants) {
      op.squeezes_in = true;
      op.engine = kNone;
      return;
    }
    if (uses_sms(op.kind)) note_squeeze(row, start);
    const auto on_engine = [&](const Tenant& tenant) {
      return scene_.ops[tenant.op].engine == op.engine && ops_.end[scene_.ops[tenant.op].op] > start + kClockSlack / 4;
    };
    if (op.engine != kNone && std::any_of(sharing_.tenants.begin(), sharing_.tenants.end(), on_engine))
      op.engine = kNone;
    const bool one_phase = op.last_wave >= 1 || op.shape.slots == op.shape.last_slots;
    if (!one_phase) changes_.emplace(end - static_cast<Time>(op.work * op.last_wave), row);
    changes_.emplace(end, row);
    op.work = 0;
    sharing_.add({.op = row, .in_last_wave = one_phase});
  }

  void note_squeeze(Index row, Time start) {
    SceneOp& op = scene_.ops[row];
    const Tenant* obstacle = sharing_.obstacle(row, op.priority);
    if (obstacle == nullptr) return;
    const SceneOp& full = scene_.ops[obstacle->op];
    const auto left = static_cast<double>(ops_.end[full.op] - start);
    op.squeezes_in = left > draining_share(full) * static_cast<double>(ops_.duration(full.op)) ||
                     ops_.end[op.op] < ops_.end[full.op];
  }

  void advance(Time until) {
    for (; !changes_.empty() && changes_.top().first <= until; changes_.pop()) {
      const auto [moment, row] = changes_.top();
      run_until(moment);
      const auto tenant = std::find_if(sharing_.tenants.begin(), sharing_.tenants.end(),
                                       [&, op = row](const Tenant& other) { return other.op == op; });
      if (tenant->in_last_wave) {
        sharing_.tenants.erase(tenant);
      } else {
        tenant->in_last_wave = true;
      }
    }
    run_until(until);
  }

  void run_until(Time moment) {
    if (moment <= now_) return;
    sharing_.set_speeds();
    for (const Tenant& tenant : sharing_.tenants)
      scene_.ops[tenant.op].work += tenant.speed * static_cast<double>(moment - now_);
    now_ = moment;
  }

  const model::Operations& ops_;
  Scene& scene_;
  Sharing sharing_;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> changes_;
  Time now_ = -model::kMaxTime;
};

}  // namespace

void calibrate(const Graph& graph, Scene& scene) {
  learn_from_holds(graph, scene);
  for (Index device = 0; device < graph.process.devices.size(); ++device) Sweep(graph, scene, device);
}

}  // namespace whywait::analysis
