#include "analyzer/analysis/replay/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "analyzer/analysis/replay/moments.hpp"
#include "analyzer/analysis/replay/sharing.hpp"

namespace whywait::analysis {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kDone = 1e-3;  // Of a nanosecond's work, left over from rounding.

class Simulation {
 public:
  explicit Simulation(const Scene& scene)
      : scene_(scene),
        moments_(scene),
        devices_(scene.two_way_speed.size(), Device{Sharing(scene)}),
        engines_(devices_.size() * kEnginesPerDevice),
        displaces_(scene.ops.size(), false) {
    outcome_.ops.resize(scene.ops.size());
  }

  Outcome run() {
    while (true) {
      for (const Index op : moments_.take_ready()) arrivals_.emplace(std::max(now_, moments_.ready(op)), op);
      const double arrival = arrivals_.empty() ? kNever : arrivals_.top().first;
      const double step = time_to_next_change();
      if (arrival == kNever && step == kNever) {
        if (!moments_.break_circle()) break;
        ++outcome_.circles;
      } else if (now_ + step <= arrival) {
        advance(step);
        settle();
      } else {
        advance(arrival - now_);
        const Index op = arrivals_.top().second;
        arrivals_.pop();
        arrive(op);
      }
    }
    double end = 0;
    for (Index call = 0; call < scene_.calls.size(); ++call) {
      outcome_.calls.push_back({moments_.called(call), moments_.returned(call)});
      end = std::max(end, moments_.returned(call) + scene_.tail);
    }
    for (const Outcome::Times& op : outcome_.ops) end = std::max(end, op.end);
    outcome_.length = std::max(0.0, end - static_cast<double>(scene_.span.start - scene_.issue.start));
    return std::move(outcome_);
  }

 private:
  using Arrival = std::pair<double, Index>;
  struct Device {
    Sharing sharing;
    std::vector<Index> waiting;  // For SMs, by priority and then by arrival.
  };
  struct Engine {
    bool busy = false;
    // The hardware's choice among ready copies is not documented, so it is the one that the recording shows.
    std::priority_queue<Index, std::vector<Index>, std::greater<>> waiting;
  };

  double work_to_next_change(const Tenant& tenant) const {
    const SceneOp& op = scene_.ops[tenant.op];
    return tenant.remaining - (tenant.in_last_wave ? 0 : op.work * op.last_wave);
  }

  double time_to_next_change() {
    double step = kNever;
    for (Device& device : devices_) {
      device.sharing.set_speeds();
      for (const Tenant& tenant : device.sharing.tenants) {
        if (work_to_next_change(tenant) <= kDone) return 0;
        if (tenant.speed > 0) step = std::min(step, work_to_next_change(tenant) / tenant.speed);
      }
    }
    return step;
  }

  void advance(double step) {
    if (step <= 0) return;
    now_ += step;
    for (Device& device : devices_) {
      for (Tenant& tenant : device.sharing.tenants) {
        const double left = work_to_next_change(tenant);
        tenant.remaining -= tenant.speed * step;
        // With work of any size, the tenant that set the step must get there despite rounding.
        if (tenant.speed > 0 && step >= left / tenant.speed) due_.push_back(tenant.op);
      }
    }
  }

  void settle() {
    for (Device& device : devices_) {
      std::vector<Tenant>& tenants = device.sharing.tenants;
      for (std::size_t at = 0; at < tenants.size(); ++at) {
        const Index op = tenants[at].op;
        if (work_to_next_change(tenants[at]) > kDone && std::find(due_.begin(), due_.end(), op) == due_.end()) continue;
        if (std::exchange(tenants[at].in_last_wave, true)) {
          tenants.erase(tenants.begin() + static_cast<std::ptrdiff_t>(at--));
          ended_.push_back(op);
        }
      }
    }
    due_.clear();
    for (const Index op : ended_) finish(op);
    ended_.clear();
    for (Device& device : devices_) admit_waiting(device);
  }

  void finish(Index op) {
    outcome_.ops[op].end = now_;
    moments_.ended(op, now_);
    if (scene_.ops[op].engine == kNone) return;
    Engine& engine = engines_[scene_.ops[op].engine];
    engine.busy = !engine.waiting.empty();
    if (!engine.busy) return;
    start(engine.waiting.top(), true);
    engine.waiting.pop();
  }

  void arrive(Index op) {
    const SceneOp& row = scene_.ops[op];
    if (row.engine != kNone) {
      Engine& engine = engines_[row.engine];
      return std::exchange(engine.busy, true) ? engine.waiting.push(op) : start(op, false);
    }
    if (!uses_sms(row.kind) || row.squeezes_in || displaces_[op]) return start(op, false);
    Device& device = devices_[row.device];
    const auto outranked = [&](Index other) { return scene_.ops[other].priority > row.priority; };
    const auto place = std::find_if(device.waiting.begin(), device.waiting.end(), outranked);
    if (place != device.waiting.begin() || !admit(device, op, false)) device.waiting.insert(place, op);
  }

  void admit_waiting(Device& device) {
    while (!device.waiting.empty() && admit(device, device.waiting.front(), true))
      device.waiting.erase(device.waiting.begin());
  }

  bool admit(Device& device, Index op, bool waited) {
    if (device.sharing.obstacle(op, scene_.ops[op].priority) != nullptr) return false;
    const Tenant* lower = device.sharing.obstacle(op, kAnyPriority);
    if (lower == nullptr) {
      start(op, waited);
      return true;
    }
    // Running blocks are never pre-empted: a higher priority gets the SMs when the current wave ends.
    const SceneOp& running = scene_.ops[lower->op];
    const double wave = running.work / running.shape.waves;
    const double wait = wave > 0 ? std::fmod(std::max(0.0, lower->remaining - kDone), wave) : 0;
    displaces_[op] = true;
    // After a few waves the blocks have drifted apart, and one is always about to end.
    arrivals_.emplace(now_ + (running.work - lower->remaining > 2 * wave ? wait / 4 : wait), op);
    return true;
  }

  void start(Index op, bool waited) {
    const SceneOp& row = scene_.ops[op];
    const double lag = row.staging + (waited ? row.hold_lag : 0);
    outcome_.ops[op].start = now_ + lag;
    moments_.started(op, now_ + lag);
    const bool one_phase = row.last_wave >= 1 || row.shape.slots == row.shape.last_slots;
    devices_[row.device].sharing.add({.op = op, .in_last_wave = one_phase, .remaining = row.work + lag});
  }

  const Scene& scene_;
  Moments moments_;
  std::vector<Device> devices_;
  std::vector<Engine> engines_;
  std::vector<bool> displaces_;
  std::vector<Index> due_, ended_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  Outcome outcome_;
  double now_ = 0;
};

}  // namespace

Outcome simulate(const Scene& scene) { return Simulation(scene).run(); }

}  // namespace whywait::analysis
