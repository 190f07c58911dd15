#include "analyzer/analysis/replay/held_out.hpp"

#include <cmath>
#include <unordered_map>

#include "analyzer/analysis/replay/calibrate.hpp"
#include "analyzer/analysis/replay/simulate.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/analysis/window/period.hpp"

namespace whywait::analysis {
namespace {

/// The times of like steps, summed.
struct Times {
  double count = 0;
  double cost = 0, wake = 0, duration = 0, issue_offset = 0, staging = 0, after_node = 0;
};

/// The delay before a node of a chain, which is longer where a conditional node's loop goes round.
double delay_after_node(const Program& program, const Step& step) {
  const GpuWork* before = step.graph == InGraph::Chain ? program.work_of(step.previous) : nullptr;
  const GpuWork& work = program.works[step.work];
  if (before == nullptr) return 0;
  return std::max(0.0, static_cast<double>(work.recorded.start - before->recorded.end) - work.explained);
}

/// From the closest likeness to the loosest: its place and size, its function and kernel, its kind.
std::array<std::uint64_t, 3> likenesses(const Graph& graph, const Program& program, const Step& step) {
  const auto mixed = [](std::uint64_t seed, std::uint64_t value) { return scramble(seed + 1) + value; };
  const OpId op = step.work == kNone ? kNone : program.works[step.work].op;
  const std::uint64_t kind =
      mixed(static_cast<std::uint64_t>(step.kind), op == kNone ? 0 : static_cast<std::uint64_t>(graph.ops.kind[op]));
  const std::uint64_t function =
      mixed(mixed(kind, step.call == kNone ? 0 : graph.calls.api[step.call]), op == kNone ? 0 : graph.ops.name[op]);
  // Host work lies between two places, and so does the pause before a thread's first call.
  const SiteKey before = step.previous == kNone ? 0 : program.steps[step.previous].site;
  const std::uint64_t size = op == kNone ? before : mixed(graph.ops.launch[op], graph.ops.bytes[op]);
  // A graph's launch is timed at its nodes, each by its place among them.
  const auto nodes = step.in_launched_graph() ? graph.order.ops_of(step.call) : std::span<const OpId>();
  const auto place = static_cast<std::uint64_t>(std::ranges::lower_bound(nodes, op) - nodes.begin());
  return {mixed(mixed(function, step.site), size) + place, function, kind};
}

class UsualTimes {
 public:
  explicit UsualTimes(const Graph& graph) : graph_(graph) {}

  void learn(const Program& program) {
    tail_ += program.weight * program.tail;
    programs_ += program.weight;
    for (const Step& step : program.steps) {
      for (const std::uint64_t likeness : likenesses(graph_, program, step)) {
        Times& times = times_[likeness];
        times.count += program.weight;
        times.cost += program.weight * step.cost;
        times.wake += program.weight * step.wake;
        if (step.work == kNone) continue;
        const GpuWork& work = program.works[step.work];
        times.duration += program.weight * work.duration;
        times.issue_offset += program.weight * work.issue_offset;
        times.staging += program.weight * work.staging;
        times.after_node += program.weight * delay_after_node(program, step);
      }
    }
  }

  /// Replaces every time that the program has from its own recording.
  void impose(Program& program, const Lags& lags) const {
    program.lags = lags;
    program.tail = share_of(tail_, programs_);
    for (Step& step : program.steps) {
      const Times& times = closest(likenesses(graph_, program, step));
      const auto mean = [&](double sum) { return share_of(sum, times.count); };
      step.cost = mean(times.cost);
      step.wake = mean(times.wake);
      if (step.work == kNone) continue;
      GpuWork& work = program.works[step.work];
      work.duration = mean(times.duration);
      work.issue_offset = mean(times.issue_offset);
      work.staging = mean(times.staging) + std::max(0.0, mean(times.after_node) - lags.same_stream);
      work.issue_lag = lags.issue;
      work.hold_lag = lags.same_stream;
      work.anchored = 0;
      work.has_recorded_lags = false;
    }
  }

 private:
  const Times& closest(const std::array<std::uint64_t, 3>& keys) const {
    static const Times unseen;
    for (const std::uint64_t key : keys) {
      if (const auto found = times_.find(key); found != times_.end()) return found->second;
    }
    return unseen;
  }

  const Graph& graph_;
  std::unordered_map<std::uint64_t, Times> times_;
  double tail_ = 0, programs_ = 0;
};

}  // namespace

std::optional<double> held_out_error(const ProgramReader& reader) {
  const Graph& graph = reader.graph;
  const std::span<const Stretch> iterations = reader.window.iterations;
  const std::size_t half = iterations.size() / 2;
  if (half == 0) return std::nullopt;
  UsualTimes usual(graph);
  for (const SampledStretch& sampled : sample_stretches(graph, reader.window, iterations.first(half))) {
    Program program = reader.read(sampled, Outlook::Expected);
    calibrate(graph, program);
    usual.learn(program);
  }
  const Lags lags = usual_lags(graph, iterations[half].span.start);
  double error = 0, recorded = 0;
  for (const SampledStretch& sampled : sample_stretches(graph, reader.window, iterations.subspan(half))) {
    Program program = reader.read(sampled, Outlook::Expected);
    usual.impose(program, lags);
    const auto length = static_cast<double>(sampled.stretch.span.length());
    error += sampled.weight * std::abs(simulate(program).length - length);
    recorded += sampled.weight * length;
  }
  return ratio(error, recorded);
}

}  // namespace whywait::analysis
