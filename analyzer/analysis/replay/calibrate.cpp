#include "analyzer/analysis/replay/calibrate.hpp"

#include <algorithm>
#include <queue>

#include "analyzer/analysis/replay/sharing.hpp"

namespace whywait::analysis {
namespace {

// Blocks drift apart, so the SMs begin to come free over the last few waves.
constexpr double kDrainingWaves = 2.5;
constexpr std::size_t kMostTenants = 256;

double draining_share(const GpuWork& work) {
  return work.shape.waves > 1 ? std::clamp(kDrainingWaves / work.shape.waves, 0.05, 0.5) : 0;
}

/// Work that waited for SMs shows when its holder really let go of them.
void learn_from_holds(const Graph& graph, Program& program) {
  Table<WorkId, bool> learnt(program.works.size(), false);
  for (const WorkId held : program.works.ids()) {
    if (program.works[held].op == kNone) continue;
    const Wait& wait = graph.waits[program.works[held].op];
    const StepId step = wait.held == Cause::SmCapacity ? program.step_of(wait.holder) : kNone;
    const WorkId id = step == kNone ? kNone : program.steps[step].work;
    if (id == kNone || learnt[id] || priority_of(program, held) < priority_of(program, id)) continue;
    GpuWork& holder = program.works[id];
    const double left = static_cast<double>(holder.recorded.end - program.works[held].recorded.start) /
                        static_cast<double>(std::max<Time>(1, holder.recorded.length()));
    if (holder.shape.slots < 0.5F ||
        left > std::max(draining_share(holder), holder.shape.waves > 1 ? holder.last_wave : 0))
      continue;
    learnt[id] = true;
    holder.shape.slots = 1;
    holder.shape.last_slots = left <= 0 ? 1 : std::min(holder.shape.last_slots, 0.5F);
    if (left > 0) holder.last_wave = left;
  }
}

class Sweep {
 public:
  Sweep(Program& program, Index device) : program_(program), works_(program.works), sharing_(program) {
    for (const WorkId id : works_.ids()) {
      if (works_[id].op != kNone && program.streams[works_[id].stream].device == device) arrive(id);
    }
    advance(model::kMaxTime);
  }

 private:
  using Change = std::pair<Time, WorkId>;

  void arrive(WorkId id) {
    GpuWork& work = works_[id];
    // Work that overlaps its stream's previous kernel, by programmatic dependent launch, begins when that one ends.
    const Time end = work.recorded.end, start = end - static_cast<Time>(work.duration);
    advance(std::max(now_, start));
    if (sharing_.tenants.size() >= kMostTenants) {
      work.squeezes_in = true;
      work.engine = kNone;
      return;
    }
    if (uses_sms(work.kind)) note_squeeze(id, start);
    const auto on_engine = [&](const Tenant& tenant) {
      return works_[tenant.work].engine == work.engine && works_[tenant.work].recorded.end > start + kClockSlack / 4;
    };
    if (work.engine != kNone && std::any_of(sharing_.tenants.begin(), sharing_.tenants.end(), on_engine))
      work.engine = kNone;
    if (!has_one_phase(work)) changes_.emplace(end - static_cast<Time>(work.duration * work.last_wave), id);
    changes_.emplace(end, id);
    work.duration = 0;
    sharing_.add({.work = id, .in_last_wave = has_one_phase(work)});
  }

  void note_squeeze(WorkId id, Time start) {
    const Tenant* obstacle = sharing_.obstacle(id, priority_of(program_, id));
    if (obstacle == nullptr) return;
    const GpuWork& full = works_[obstacle->work];
    const auto left = static_cast<double>(full.recorded.end - start);
    works_[id].squeezes_in = left > draining_share(full) * static_cast<double>(full.recorded.length()) ||
                             works_[id].recorded.end < full.recorded.end;
  }

  void advance(Time until) {
    for (; !changes_.empty() && changes_.top().first <= until; changes_.pop()) {
      const auto [moment, id] = changes_.top();
      run_until(moment);
      const auto tenant = std::find_if(sharing_.tenants.begin(), sharing_.tenants.end(),
                                       [work = id](const Tenant& other) { return other.work == work; });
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
      works_[tenant.work].duration += tenant.speed * static_cast<double>(moment - now_);
    now_ = moment;
  }

  const Program& program_;
  Table<WorkId, GpuWork>& works_;
  Sharing sharing_;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> changes_;
  Time now_ = -model::kMaxTime;
};

}  // namespace

void calibrate(const Graph& graph, Program& program) {
  learn_from_holds(graph, program);
  for (Index device = 0; device < graph.hardware.gpu_count(); ++device) Sweep(program, device);
}

}  // namespace whywait::analysis
