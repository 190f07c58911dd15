#include "analyzer/analysis/program/interference.hpp"

#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/tunables.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr std::size_t kMostTimesCompared = 256;
constexpr double kLeastTimeBeside = 0.25;  // Of a kernel's own; with less, its speed there cannot be told.
constexpr double kSlowestBeside = 0.2;

struct SeenTimes {
  std::vector<double> alone;
  EnumArray<Neighbour, std::vector<std::pair<double, double>>, kNeighbours>
      beside;  // All of its time, and the shared part.
  EnumArray<Neighbour, OpId, kNeighbours> last_beside{{kNone, kNone}};
};

std::optional<Interference::Measure> compare_times(std::vector<double> alone,
                                                   const std::vector<std::pair<double, double>>& beside) {
  if (alone.size() < kFewestTimesToCompare || beside.size() < kFewestTimesToCompare) return std::nullopt;
  std::ranges::sort(alone);
  const std::size_t odd_ones = alone.size() / 10;
  const double usual = median(alone), quick = alone[odd_ones], slow = alone[alone.size() - 1 - odd_ones];
  if (slow > kMostSpreadAlone * quick) return std::nullopt;
  std::vector<double> times, speeds;
  for (const auto& [time, shared] : beside) {
    times.push_back(time);
    speeds.push_back(1 - (time - usual) / shared);
  }
  const double typical = median(std::move(times));
  const double speed = typical > kLeastSlowdown * slow ? std::clamp(median(std::move(speeds)), kSlowestBeside, 1.0) : 1;
  return Interference::Measure{usual, typical, speed, alone.size(), beside.size()};
}

}  // namespace

std::optional<Neighbour> neighbour_kind(OpKind kind, std::uint64_t bytes) {
  if (kind == OpKind::Collective) return Neighbour::Communication;
  return is_transfer(kind) && bytes > kSmallCopyBytes ? std::optional(Neighbour::Copy) : std::nullopt;
}

Interference::Interference(const Graph& graph, const Window& window)
    : graph_(graph), devices_(graph.process.devices.size()) {
  find_company();
  measure(window.steady_part());
}

void Interference::find_company() {
  const model::Operations& ops = graph_.ops;
  std::vector<std::pair<Time, StreamId>> running(devices_.size(), {-model::kMaxTime, kNone});
  for (const OpId op : ops.ids()) {
    const Index device = graph_.process.device_of(op);
    Company& company = devices_[device];
    if (const auto neighbour = neighbour_kind(ops.kind[op], ops.bytes[op])) {
      company.times[*neighbour].append({ops.start[op], ops.end[op]});
      company.ops[*neighbour].push_back(op);
    } else if (ops.kind[op] == OpKind::Compute) {
      const auto [end, stream] = running[device];
      if (end > ops.start[op] && stream != ops.stream[op])
        company.crowded.append({ops.start[op], std::min(end, ops.end[op])});
      running[device] = std::max(running[device], {ops.end[op], ops.stream[op]});
    }
  }
}

void Interference::measure(const IntervalSet& steady) {
  const model::Operations& ops = graph_.ops;
  const auto is_judged = [&](OpId op) {
    const Interval when{ops.start[op], ops.end[op]};
    return ops.kind[op] == OpKind::Compute && when.length() >= kShortestKernelToCompare && steady.touches(when) &&
           devices_[graph_.process.device_of(op)].crowded.within(when) == 0 && graph_.faults.in_kernel(op).time == 0;
  };
  if (std::ranges::all_of(devices_, [](const Company& company) {
        return company.ops[Neighbour::Communication].empty() && company.ops[Neighbour::Copy].empty();
      }))
    return;
  std::map<Likeness, SeenTimes> seen;
  for (const OpId op : ops.ids()) {
    if (!is_judged(op)) continue;
    SeenTimes& times = seen[likeness_of(op)];
    const auto time = static_cast<double>(ops.duration(op));
    const auto communicating = static_cast<double>(time_beside(op, Neighbour::Communication));
    const double shared = communicating > 0 ? communicating : static_cast<double>(time_beside(op, Neighbour::Copy));
    if (shared == 0 && times.alone.size() < kMostTimesCompared) times.alone.push_back(time);
    if (shared < kLeastTimeBeside * time) continue;
    const Neighbour neighbour = communicating > 0 ? Neighbour::Communication : Neighbour::Copy;
    times.last_beside[neighbour] = op;
    if (times.beside[neighbour].size() < kMostTimesCompared) times.beside[neighbour].emplace_back(time, shared);
  }
  std::vector<double> beside_copies;
  for (const auto& [likeness, times] : seen) {
    for (const Neighbour neighbour : {Neighbour::Communication, Neighbour::Copy}) {
      std::optional<Measure> measure = compare_times(times.alone, times.beside[neighbour]);
      if (measure) measure->neighbour = neighbour_of(times.last_beside[neighbour], neighbour);
      if (!measure || measure->neighbour == kNone) continue;
      measures_[{likeness, neighbour}] = *measure;
      if (neighbour == Neighbour::Copy) beside_copies.push_back(measure->speed);
    }
  }
  if (beside_copies.size() >= kFewestTimesToCompare) speed_beside_copies_ = median(std::move(beside_copies));
}

Interference::Likeness Interference::likeness_of(OpId kernel) const {
  const model::Operations& ops = graph_.ops;
  const auto nearest = [&](const Table<OpId, OpId>& onward) {
    constexpr int kMostPassed = 4;
    OpId op = onward[kernel];
    for (int passed = 0; op != kNone && ops.kind[op] != OpKind::Compute && passed < kMostPassed; ++passed)
      op = onward[op];
    return op == kNone || ops.kind[op] != OpKind::Compute ? std::pair<Index, Index>()
                                                          : std::pair<Index, Index>(ops.name[op], ops.launch[op]);
  };
  const auto [before, after] =
      std::pair(nearest(graph_.order.previous_in_stream), nearest(graph_.order.next_in_stream));
  const Index stack = ops.call[kernel] == kNone ? Index{kNone} : graph_.calls.stack[ops.call[kernel]];
  return {ops.name[kernel], ops.launch[kernel], stack, before.first, before.second, after.first, after.second};
}

Time Interference::time_beside(OpId kernel, Neighbour neighbour) const {
  const IntervalSet& times = devices_[graph_.process.device_of(kernel)].times[neighbour];
  return times.within({graph_.ops.start[kernel], graph_.ops.end[kernel]});
}

const Interference::Measure* Interference::measure_of(OpId kernel, Neighbour neighbour) const {
  if (measures_.empty()) return nullptr;
  const auto found = measures_.find({likeness_of(kernel), neighbour});
  return found == measures_.end() ? nullptr : &found->second;
}

const Interference::Measure* Interference::loss_of(OpId kernel, Neighbour neighbour) const {
  const Measure* measure = measure_of(kernel, neighbour);
  return measure == nullptr || measure->speed == 1 ? nullptr : measure;
}

OpId Interference::neighbour_of(OpId kernel, Neighbour neighbour) const {
  constexpr int kMostLookedAt = 16;
  const model::Operations& ops = graph_.ops;
  const std::vector<OpId>& all = devices_[graph_.process.device_of(kernel)].ops[neighbour];
  const auto after =
      std::partition_point(all.begin(), all.end(), [&](OpId op) { return ops.start[op] < ops.end[kernel]; });
  std::pair<Time, OpId> longest{0, kNone};
  for (const OpId op : std::span(after - std::min<std::ptrdiff_t>(kMostLookedAt, after - all.begin()), after)) {
    const Time shared = std::min(ops.end[op], ops.end[kernel]) - std::max(ops.start[op], ops.start[kernel]);
    if (shared > longest.first) longest = {shared, op};
  }
  return longest.second;
}

void Interference::describe(GpuWork& work) const {
  if (work.op == kNone || work.kind != OpKind::Compute) return;
  for (const Neighbour neighbour : {Neighbour::Communication, Neighbour::Copy}) {
    const Measure* measure = measure_of(work.op, neighbour);
    // What a recorded neighbour costs is in the recorded time already, and is taken out only where it is known.
    work.speed_beside[neighbour] = static_cast<float>(measure != nullptr                    ? measure->speed
                                                      : time_beside(work.op, neighbour) > 0 ? 1
                                                      : neighbour == Neighbour::Copy        ? speed_beside_copies_
                                                                                            : GpuWork::kByGeometry);
  }
}

}  // namespace whywait::analysis
