#include "analyzer/analysis/replay/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "analyzer/analysis/replay/agenda.hpp"
#include "analyzer/analysis/replay/sharing.hpp"

namespace whywait::analysis {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kDone = 1e-3;  // Of a nanosecond's work, left over from rounding.

class Simulation {
 public:
  Simulation(const Program& program, Agenda& agenda)
      : program_(program),
        works_(program.works),
        agenda_(agenda),
        devices_(program.hardware->gpu_count(), Device{Sharing(program)}),
        engines_(devices_.size() * DeviceModel::kEnginesPerDevice),
        displaces_(works_.size(), false) {
    outcome_.works.resize(works_.size());
  }

  Outcome run() {
    while (true) {
      for (const WorkId work : agenda_.take_ready()) arrivals_.emplace(std::max(now_, agenda_.ready(work)), work);
      const double arrival = arrivals_.empty() ? kNever : arrivals_.top().first;
      const double pause = time_to_next_change();
      if (arrival == kNever && pause == kNever) {
        if (!agenda_.break_circle()) break;
        ++outcome_.circles;
      } else if (now_ + pause <= arrival) {
        advance(pause);
        settle();
      } else {
        advance(arrival - now_);
        const WorkId work = arrivals_.top().second;
        arrivals_.pop();
        arrive(work);
      }
    }
    double end = 0;
    outcome_.returns.reserve(program_.steps.size());
    for (const StepId step : program_.steps.ids()) {
      outcome_.returns.push_back(agenda_.returned(step));
      end = std::max(end, agenda_.returned(step) + program_.tail);
    }
    for (const Outcome::Times& work : outcome_.works) end = std::max(end, work.end);
    outcome_.length =
        std::max(0.0, end - static_cast<double>(program_.stretch.span.start - program_.stretch.issue.start));
    return std::move(outcome_);
  }

 private:
  using Arrival = std::pair<double, WorkId>;
  struct Device {
    Sharing sharing;
    std::vector<WorkId> waiting;  // For SMs, by priority and then by arrival.
  };
  struct Engine {
    bool busy = false;
    // The hardware's choice among ready copies is not documented, so it is the one that the recording shows.
    std::priority_queue<WorkId, std::vector<WorkId>, std::greater<>> waiting;
  };

  Device& device_of(WorkId work) { return devices_[program_.streams[works_[work].stream].device]; }

  double work_to_next_change(const Tenant& tenant) const {
    const GpuWork& work = works_[tenant.work];
    return tenant.remaining - (tenant.in_last_wave ? 0 : work.duration * work.last_wave);
  }

  double time_to_next_change() {
    double pause = kNever;
    for (Device& device : devices_) {
      device.sharing.set_speeds();
      for (const Tenant& tenant : device.sharing.tenants) {
        if (work_to_next_change(tenant) <= kDone) return 0;
        if (tenant.speed > 0) pause = std::min(pause, work_to_next_change(tenant) / tenant.speed);
      }
    }
    return pause;
  }

  void advance(double pause) {
    if (pause <= 0) return;
    now_ += pause;
    for (Device& device : devices_) {
      for (Tenant& tenant : device.sharing.tenants) {
        const double left = work_to_next_change(tenant);
        tenant.remaining -= tenant.speed * pause;
        // With work of any size, the tenant that set the pause must get there despite rounding.
        if (tenant.speed > 0 && pause >= left / tenant.speed) due_.push_back(tenant.work);
      }
    }
  }

  void settle() {
    for (Device& device : devices_) {
      std::vector<Tenant>& tenants = device.sharing.tenants;
      for (std::size_t at = 0; at < tenants.size(); ++at) {
        const WorkId work = tenants[at].work;
        if (work_to_next_change(tenants[at]) > kDone && std::find(due_.begin(), due_.end(), work) == due_.end())
          continue;
        if (std::exchange(tenants[at].in_last_wave, true)) {
          tenants.erase(tenants.begin() + static_cast<std::ptrdiff_t>(at--));
          ended_.push_back(work);
        }
      }
    }
    due_.clear();
    for (const WorkId work : ended_) finish(work);
    ended_.clear();
    for (Device& device : devices_) admit_waiting(device);
  }

  void finish(WorkId work) {
    outcome_.works[work].end = now_;
    agenda_.ended(work, now_);
    if (works_[work].engine == kNone) return;
    Engine& engine = engines_[works_[work].engine];
    engine.busy = !engine.waiting.empty();
    if (!engine.busy) return;
    start(engine.waiting.top(), true);
    engine.waiting.pop();
  }

  void arrive(WorkId id) {
    const GpuWork& work = works_[id];
    if (work.engine != kNone) {
      Engine& engine = engines_[work.engine];
      return std::exchange(engine.busy, true) ? engine.waiting.push(id) : start(id, false);
    }
    if (!uses_sms(work.kind) || work.squeezes_in || displaces_[id]) return start(id, false);
    Device& device = device_of(id);
    const auto outranked = [&](WorkId other) { return priority_of(program_, other) > priority_of(program_, id); };
    const auto place = std::find_if(device.waiting.begin(), device.waiting.end(), outranked);
    if (place != device.waiting.begin() || !admit(device, id, false)) device.waiting.insert(place, id);
  }

  void admit_waiting(Device& device) {
    while (!device.waiting.empty() && admit(device, device.waiting.front(), true))
      device.waiting.erase(device.waiting.begin());
  }

  bool admit(Device& device, WorkId work, bool waited) {
    if (device.sharing.obstacle(work, priority_of(program_, work)) != nullptr) return false;
    const Tenant* lower = device.sharing.obstacle(work, kAnyPriority);
    if (lower == nullptr) {
      start(work, waited);
      return true;
    }
    // Running blocks are never pre-empted: a higher priority gets the SMs when the current wave ends.
    const GpuWork& running = works_[lower->work];
    const double wave = running.duration / running.shape.waves;
    const double wait = wave > 0 ? std::fmod(std::max(0.0, lower->remaining - kDone), wave) : 0;
    displaces_[work] = true;
    // After a few waves the blocks have drifted apart, and one is always about to end.
    arrivals_.emplace(now_ + (running.duration - lower->remaining > 2 * wave ? wait / 4 : wait), work);
    return true;
  }

  void start(WorkId id, bool waited) {
    const GpuWork& work = works_[id];
    const double lag = work.staging + (waited ? work.hold_lag : 0);
    outcome_.works[id].start = now_ + lag;
    agenda_.started(id, now_ + lag);
    device_of(id).sharing.add({.work = id, .in_last_wave = has_one_phase(work), .remaining = work.duration + lag});
  }

  const Program& program_;
  const Table<WorkId, GpuWork>& works_;
  Agenda& agenda_;
  std::vector<Device> devices_;
  std::vector<Engine> engines_;
  Table<WorkId, bool> displaces_;
  std::vector<WorkId> due_, ended_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  Outcome outcome_;
  double now_ = 0;
};

}  // namespace

Outcome simulate(const Program& program, Agenda& agenda) { return Simulation(program, agenda).run(); }

Outcome simulate(const Program& program) {
  Agenda agenda(program);
  return simulate(program, agenda);
}

}  // namespace whywait::analysis
