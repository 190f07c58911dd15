// host_work: batches are prepared while the GPU waits. Workers prepare them beside the loop.
#include <cmath>

#include "analyzer/analysis/fixes/chores.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

/// The steady part, untraced, in terms of its input.
struct Feeding {
  double whole = 0;  // As traced: what a program's least length is a share of.
  double rest = 0;   // What the loop would take if batches were always ready.
  double loader = 0;
};

Feeding measure_feeding(const Evidence& evidence, Activity activity) {
  Feeding feeding{.loader = total_chores(evidence, activity)};
  double on_gpu = 0;
  for (const Program& program : evidence.programs) {
    feeding.whole += program.weight * static_cast<double>(program.stretch.span.length());
    for (const GpuWork& work : program.works) on_gpu += is_kernel(work.kind) ? program.weight * work.duration : 0;
  }
  feeding.rest = std::max({evidence.untraced_length - feeding.loader - total_chores(evidence, Activity::TakingBatch),
                           std::min(on_gpu, evidence.untraced_length), 1.0});
  return feeding;
}

/// One CPU stays with the loop, and one with the thread that pins.
int most_workers(const model::Process& process) {
  return std::clamp(process.host.cpus.value_or(kMostWorkers + 2) - 2, 1, kMostWorkers);
}

int workers_for(double work, const Feeding& feeding) {
  return static_cast<int>(std::min<double>(std::ceil(kWorkerHeadroom * work / feeding.rest), 4 * kMostWorkers));
}

/// The child processes that work in the steady part.
struct Crew {
  int count = 0;
  double busy = 0;  // The mean share of the time in which one of them runs.
};

Crew count_crew(const Evidence& evidence) {
  constexpr double kWorking = 0.02;
  const Interval steady = evidence.window.steady_part().hull();
  std::map<std::int64_t, std::pair<const model::ChildSample*, const model::ChildSample*>> seen;
  for (const model::ChildSample& sample : evidence.graph.process.host.children) {
    auto& [first, last] = seen[sample.pid];
    if (first == nullptr || sample.time <= steady.start) first = &sample;
    if (last == nullptr || last->time < steady.end) last = &sample;
  }
  Crew crew;
  double alive = 0;
  for (const auto& [pid, ends] : seen) {
    const auto life = static_cast<double>(ends.second->time - ends.first->time);
    const double busy = share_of(static_cast<double>(ends.second->cpu_ns - ends.first->cpu_ns), life);
    if (busy < kWorking) continue;
    // Those of successive epochs are not there at once.
    const auto succeeds = [end = ends.second->time](const auto& other) { return other.second.first->time > end; };
    crew.count += std::ranges::any_of(seen, succeeds) ? 0 : 1;
    crew.busy += busy * life;
    alive += life;
  }
  crew.busy = std::min(1.0, share_of(crew.busy, alive));
  return crew;
}

void add_loader_fix(std::vector<Fix>& fixes, Activity activity, Workers workers, Fix fix) {
  fix.cause = Cause::HostWork;
  fix.edit = [=](Proposal& out) {
    edit_chores(out, activity, [&](Edit& edit, const Chore& chore) { edit.load_in_workers(chore, workers); });
    if (workers.count > 0)
      edit_chores(out, Activity::TakingBatch, [](Edit& edit, const Chore& chore) { edit.pin_batches(chore, false); });
  };
  fixes.push_back(std::move(fix));
}

void propose_first_workers(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Feeding feeding = measure_feeding(evidence, Activity::Loading);
  if (feeding.loader <= 0) return;
  const model::Process& process = evidence.graph.process;
  const int wanted = std::max(kFewestWorkers, workers_for(feeding.loader, feeding));
  const int count = std::min(wanted, most_workers(process));
  const Workers workers{.count = count, .supply = feeding.loader / count / feeding.whole};
  const auto advise = [=, &process](std::span<const Part> parts) {
    std::string diagnosis = format(
        "The DataLoader {} has no workers, so it prepares each batch on the loop's own thread. The GPU waits for that "
        "for {}.",
        word_place(parts.front()), word_exposure(evidence, parts));
    diagnosis += word_slowest(
        evidence, [](const Deed& deed) { return deed.purpose.activity == Activity::Loading; }, "Its slowest part is");
    if (feeding.loader > count * feeding.rest) diagnosis += " There are not CPUs enough for workers that keep up.";
    return Advice{format("Give the DataLoader {}", count_text(count, "worker")), diagnosis,
                  process.host.cpus ? "" : "The gain needs a free CPU for each worker."};
  };
  add_loader_fix(fixes, Activity::Loading, workers, {.kind = "loader_workers", .advise = advise});
}

void propose_more_workers(const Evidence& evidence, std::vector<Fix>& fixes) {
  const Feeding feeding = measure_feeding(evidence, Activity::AwaitingWorkers);
  const Crew crew = count_crew(evidence);
  const int now = std::max(1, crew.count), wanted = std::max(now + 1, workers_for(now * feeding.whole, feeding));
  // Workers that mostly wait, for a disk or a server, need no CPU each.
  const bool idle = crew.count > 0 && crew.busy < kBusyWorker;
  const int count = std::min(wanted, crew.count == 0 ? kMostWorkerFactor
                                     : idle          ? kMostWorkers
                                                     : most_workers(evidence.graph.process));
  const auto diagnose = [=](std::span<const Part> parts) {
    const std::string who = crew.count == 0 ? "its workers" : format("its {}", count_text(crew.count, "worker"));
    return format(
        "The DataLoader {} gets batches from {} more slowly than the loop takes them. The GPU waits for {}.{}",
        word_place(parts.front()), who, word_exposure(evidence, parts),
        crew.count == 0 ? "" : format(" A worker runs for {} of the time.", percent_text(crew.busy)));
  };
  if (count > now) {
    const Workers workers{.count = count,
                          .as_factor = crew.count == 0,
                          .prefetch = idle,

                          .supply = static_cast<double>(now) / count};
    const auto advise = [=](std::span<const Part> parts) {
      return Advice{workers.as_factor ? format("Give the DataLoader {} times as many workers", count)
                                      : format("Give the DataLoader {}", count_text(count, "worker")),
                    diagnose(parts),
                    workers.as_factor ? "The gain needs a free CPU for each worker."
                    : idle            ? "What they read from can serve more at once."
                                      : ""};
    };
    return add_loader_fix(fixes, Activity::AwaitingWorkers, workers, {.kind = "loader_workers", .advise = advise});
  }
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{"Make the DataLoader's items cheaper: its workers cannot keep up",
                  diagnose(parts) +
                      " There is no CPU left for more of them. A recording with num_workers=0 names the "
                      "slowest transform."};
  };
  add_loader_fix(fixes, Activity::AwaitingWorkers, {}, {.kind = "cheaper_items", .advise = advise, .is_bound = true});
}

void propose_pinned_batches(const Evidence& evidence, std::vector<Fix>& fixes) {
  if (total_chores(evidence, Activity::TakingBatch) <= 0) return;
  const auto pin = [](Proposal& out) {
    edit_chores(out, Activity::TakingBatch, [](Edit& edit, const Chore& chore) { edit.pin_batches(chore, true); });
  };
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{"Make the DataLoader with pin_memory=True",
                  format("The loop itself takes each batch over from a worker {}, and the GPU waits for that for {}. "
                         "With pin_memory another thread does, and the upload is faster too.",
                         word_place(parts.front()), word_exposure(evidence, parts))};
  };
  fixes.push_back({Cause::HostWork, "loader_pin_memory", pin, advise});
}

}  // namespace

void propose_workers(const Evidence& evidence, std::vector<Fix>& fixes) {
  propose_first_workers(evidence, fixes);
  is_starved(evidence.graph, evidence.window) ? propose_more_workers(evidence, fixes)
                                              : propose_pinned_batches(evidence, fixes);
}

void propose_keeping_workers(const Evidence& evidence, std::vector<Fix>& fixes) {
  const auto advise = [=](std::span<const Part> parts) {
    return Advice{
        "Keep the DataLoader's workers from one epoch to the next",
        format("The DataLoader {} starts and stops its workers again and again. The GPU waits for that for {}.",
               word_place(parts.front()), word_exposure(evidence, parts))};
  };
  propose_remedy(evidence, fixes, Activity::StartingWorkers, Remedy::KeptWorkers,
                 {.cause = Cause::HostWork, .kind = "persistent_workers", .advise = advise});
}

}  // namespace whywait::analysis
