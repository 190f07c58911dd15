#include "analyzer/analysis/replay/replay.hpp"

#include <cmath>
#include <map>

#include "analyzer/analysis/background.hpp"
#include "analyzer/analysis/replay/calibrate.hpp"
#include "analyzer/analysis/replay/held_out.hpp"
#include "analyzer/analysis/replay/untrace.hpp"
#include "analyzer/analysis/statistics.hpp"

namespace whywait::analysis {
namespace {

class ReplaySum {
 public:
  void add(const Program& program) {
    const Outcome outcome = simulate(program);
    sum_.length += program.weight * outcome.length * (1 + program.overshoot);
    sum_.circles += outcome.circles;
    least_ += program.weight * program.least_length;
  }
  Replay::Total total() const { return {std::max(sum_.length, least_), sum_.circles}; }

 private:
  Replay::Total sum_;
  double least_ = 0;
};

}  // namespace

Program& copy_for_editing(const Program& original, Program& copy) {
  copy.steps.clear();
  copy.works.clear();
  copy.steps.reserve(original.steps.size() * 5 / 4);
  copy.works.reserve(original.works.size() * 5 / 4);
  return copy = original;
}

Replay::Replay(const Graph& graph, const Window& window)
    : graph_(graph),
      reader_(graph, window),
      sample_(sample_stretches(graph, window, window.steady)),
      seams_(std::async(std::launch::deferred, [this] { return read_seams(); })),
      poor_(std::async(std::launch::deferred, [this] { return read_untraced(Outlook::Poor); })),
      good_(std::async(std::launch::deferred, [this] { return read_untraced(Outlook::Good); })) {
  held_out_error_ = in_background(graph.calls.size(), [this] { return held_out_error(reader_); });
  double recorded = 0, replayed_directly = 0, anchored = 0, drift = 0;
  std::vector<double> start_errors;
  for (const SampledStretch& sampled : sample_) {
    Program& program = programs_.emplace_back(traced(sampled, Outlook::Expected));
    const Outcome outcome = simulate(program);
    const auto length = static_cast<double>(sampled.stretch.span.length());
    // Each stretch begins where the one before it ended, so their errors add up.
    for (const WorkId work : program.works.ids()) {
      const auto start = static_cast<double>(program.works[work].recorded.start - sampled.stretch.issue.start);
      if (program.works[work].op != kNone) start_errors.push_back(std::abs(drift + outcome.works[work].start - start));
    }
    drift += sampled.weight * (outcome.length - length);
    recorded += sampled.weight * length;
    replayed_directly += std::min(1.0, sampled.weight) * length;
    anchored += sampled.weight * static_cast<double>(program.anchored_ns);
    take_out_tracer(graph, program);
  }
  traced_length_ = recorded + drift;
  // Shares of the steady part, which is what was replayed: start-up must not flatter them.
  quality_ = {.error = share_of(std::abs(drift), recorded),
              .start_error_p95 = share_of(quantile(std::move(start_errors), 0.95), recorded),
              .anchored = share_of(anchored, recorded),
              .sampled = ratio(replayed_directly, recorded).value_or(1)};
  untraced_ = total_of(programs_);
}

ReplayQuality Replay::quality() const {
  ReplayQuality quality = quality_;
  quality.held_out_error = held_out_error_.get();
  return quality;
}

Program Replay::traced(const SampledStretch& sampled, Outlook outlook) const {
  Program program = reader_.read(sampled, outlook);
  calibrate(graph_, program);
  return program;
}

std::vector<Program> Replay::read_seams() const {
  std::vector<Program> seams;
  for (const SampledStretch& seam : seams_of(graph_, sample_)) seams.push_back(reader_.read(seam, Outlook::Expected));
  for (const SampledStretch& burst : samples_of_bursts(graph_, reader_.arguments.bursts()))
    seams.push_back(reader_.read(burst, Outlook::Expected));
  return seams;
}

std::vector<Program> Replay::read_untraced(Outlook outlook) const {
  std::vector<Program> programs;
  for (const SampledStretch& sampled : sample_)
    take_out_tracer(graph_, programs.emplace_back(traced(sampled, outlook)));
  return programs;
}

std::future<void> Replay::prepare_trials() const {
  return in_background(graph_.calls.size(), [all = std::array{seams_, poor_, good_}] {
    for (const auto& programs : all) programs.wait();
  });
}

Replay::Total Replay::run(const Rewrite& rewrite, Outlook outlook) const {
  const std::vector<Program>& programs =
      outlook == Outlook::Expected ? programs_ : (outlook == Outlook::Poor ? poor_ : good_).get();
  ReplaySum sum;
  for (const Program& program : programs) {
    copy_for_editing(program, rewritten_);
    if (rewrite) rewrite(rewritten_);
    sum.add(rewritten_);
  }
  return sum.total();
}

Replay::Total Replay::total_of(std::span<const Program> edited) {
  ReplaySum sum;
  for (const Program& program : edited) sum.add(program);
  return sum.total();
}

double Replay::busiest_resource() const {
  std::map<StreamId, double> streams;
  std::map<std::pair<Index, Index>, double> hardware;
  double most = 0;
  for (const Program& program : programs()) {
    for (const GpuWork& work : program.works) {
      const LocalStream& stream = program.streams[work.stream];
      const double time = program.weight * work.duration;
      if (is_kernel(work.kind) && work.op != kNone) most = std::max(most, streams[graph_.ops.stream[work.op]] += time);
      if (work.engine == kNone && (is_transfer(work.kind) || work.kind == model::OpKind::Collective)) continue;
      const double load =
          work.shape.sms * std::min(1.0, work.shape.warps_per_sm / DeviceModel::kSaturatingWarps.expected);
      const double filled = 1 - work.last_wave * (1 - work.shape.last_slots / work.shape.slots);
      most =
          std::max(most, hardware[{stream.device, work.engine}] += time * (work.engine == kNone ? load * filled : 1));
    }
  }
  return most;
}

Preview Replay::preview(const Rewrite& rewrite, Stretch stretch, const SeenWait& wait, std::size_t rounds) const {
  stretch = few_rounds(graph_, reader_.window, stretch, wait.when.start, rounds);
  for (const OpId op : {wait.waiter, wait.blocker}) {
    if (op == kNone || graph_.ops.call[op] == kNone) continue;
    const Time issued = graph_.calls.start[graph_.ops.call[op]];
    for (const Stretch& other : reader_.window.iterations) {
      if (issued < other.issue.start || issued >= other.issue.end) continue;
      stretch = {hull_of(stretch.issue, other.issue), hull_of(stretch.span, other.span)};
    }
  }
  Program program = traced({stretch}, Outlook::Expected);
  rewrite(program);
  const Outcome outcome = simulate(program);
  const auto [issue, span] = program.stretch;
  const auto on_clock = [start = issue.start](double from, double to) {
    return Interval{start + std::llround(from), start + std::llround(to)};
  };
  Preview preview{span, {span.start, span.start + std::llround(outcome.length)}};
  for (const LocalStream& stream : program.streams)
    preview.streams.push_back({stream.recorded, std::string(stream.name)});
  for (const WorkId id : program.works.ids()) {
    const GpuWork& work = program.works[id];
    // A merged copy lives on in the one that took its bytes.
    if (program.steps[work.step].kind != StepKind::Issue) continue;
    preview.operations.push_back(
        {work.op, on_clock(outcome.works[id].start, outcome.works[id].end), work.stream.row()});
  }
  for (const StepId id : program.in_order()) {
    const Step& step = program.steps[id];
    if (step.kind == StepKind::HostWork || step.kind == StepKind::Glue || step.previous == kNone) continue;
    const Interval when = on_clock(outcome.returns[step.previous], outcome.returns[id]);
    if (when.length() > 0) preview.calls.push_back({step.call, when});
  }
  return preview;
}

}  // namespace whywait::analysis
