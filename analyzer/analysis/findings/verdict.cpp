#include "analyzer/analysis/findings/verdict.hpp"

#include <cmath>

#include "analyzer/analysis/findings/stream_reasons.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

constexpr double kDominant = 0.15;  // Of the time, for host work or exposed collectives to be named beside the bound.
constexpr Time kNotableCall = 1'000'000;
constexpr Time kHung = 1'000'000'000;

/// Shares of the main part of the window, on one device.
struct Usage {
  double length = 0;
  double busy = 0, compute = 0, filled = 0, engine = 0, exposed_collectives = 0;
  double queued = 0;  // Kernels that had waited for the kernel before them in their stream.
  OpId longest_kernel = kNone, longest_copy = kNone, longest_collective = kNone;
};

Usage measure_usage(const Graph& graph, const IntervalSet& part, Index device) {
  const auto& ops = graph.ops;
  Usage usage{.length = static_cast<double>(part.length())};
  Coverage any(part), compute(part), kernels(part);
  std::vector engines(DeviceModel::kEnginesPerDevice, Coverage(part));
  std::array<OpId, DeviceModel::kEnginesPerDevice> longest{kNone, kNone, kNone};
  const auto keep_longest = [&](OpId& known, OpId op) {
    if (known == kNone || ops.duration(op) > ops.duration(known)) known = op;
  };
  const Interval hull = part.hull();
  for (const OpId op : ops.ids()) {
    if (ops.end[op] <= hull.start || ops.start[op] >= hull.end || graph.process.device_of(op) != device) continue;
    const Interval when{ops.start[op], ops.end[op]};
    any.append(when);
    if (is_kernel(ops.kind[op])) kernels.append(when);
    if (ops.kind[op] == OpKind::Compute) {
      compute.append(when);
      usage.filled += graph.hardware.shape_of(op).sms * static_cast<double>(part.within(when));
      keep_longest(usage.longest_kernel, op);
      const OpId before = graph.order.previous_in_stream[op];
      if (before != kNone && graph.waits[op].dependency == before && is_kernel(ops.kind[before]))
        usage.queued += share_of(part.within(when), usage.length);
    } else if (ops.kind[op] == OpKind::Collective) {
      keep_longest(usage.longest_collective, op);
    } else if (is_transfer(ops.kind[op])) {
      engines[graph.hardware.engine_of(op) % DeviceModel::kEnginesPerDevice].append(when);
      keep_longest(longest[graph.hardware.engine_of(op) % DeviceModel::kEnginesPerDevice], op);
    }
  }
  const auto share = [&](const Coverage& covered) { return share_of(covered.length(), usage.length); };
  usage.busy = share(any);
  usage.compute = share(compute);
  usage.filled = share_of(usage.filled, usage.compute * usage.length);
  usage.exposed_collectives = share_of(kernels.length() - compute.length(), usage.length);
  for (Index engine = 0; engine < DeviceModel::kEnginesPerDevice; ++engine) {
    if (share(engines[engine]) > usage.engine)
      usage.engine = share(engines[engine]), usage.longest_copy = longest[engine];
  }
  return usage;
}

class Judge {
 public:
  Judge(const Graph& graph, const Window& window, const Replay& replay, const Result& result,
        const DeviceResult& device)
      : graph_(graph),
        window_(window),
        result_(result),
        device_(device),
        usage_(measure_usage(graph, window.main_part(), device.device)) {
    // Overlap hides operations behind the busiest resource. Time in which nothing runs is named apart.
    headroom_ = std::max(0.0, usage_.busy - share_of(replay.busiest_resource(), usage_.length));
  }

  Verdict judge() const {
    const EnumArray<Bound, double, 6> shares{{
        usage_.compute,
        usage_.engine,
        stalled({Cause::LaunchOverhead, Cause::SmallCopies, Cause::Dispatch, Cause::DriverLock, Cause::Tracer}),
        stalled({Cause::HostWork}),
        usage_.exposed_collectives,
        stalled({Cause::HostSync, Cause::Allocation, Cause::ModuleLoad, Cause::SharedChannel, Cause::ContextSwitch,
                 Cause::Unknown}),
    }};
    Verdict verdict{
        static_cast<Bound>(std::max_element(shares.values.begin(), shares.values.end()) - shares.values.begin())};
    // Launches and host work are both the host's time, and may bound the program together.
    if (shares[Bound::Launches] + shares[Bound::HostWork] > shares[verdict.bound]) {
      verdict.bound = shares[Bound::Launches] > shares[Bound::HostWork] ? Bound::Launches : Bound::HostWork;
    }
    verdict.summary = statement(verdict.bound, shares[verdict.bound]);
    if (const double gain = gain_by_overlap(); gain >= kDominant && verdict.bound <= Bound::Link) {
      const Finding& first = result_.findings.front();
      verdict = {Bound::Waits,
                 {format("waits: kernels run {} of the time, and the first finding saves {}.",
                         percent_text(usage_.compute), percent_text(gain)),
                  id_of(first.worst.waiter)}};
    }
    verdict.summary.text = format("Bound by {}", verdict.summary.text);
    for (const Bound other : {Bound::HostWork, Bound::Launches, Bound::Collectives}) {
      if (other == verdict.bound || shares[other] < kDominant) continue;
      verdict.reasons.push_back(statement(other, shares[other]));
      verdict.reasons.back().text = format("Also slowed by {}", verdict.reasons.back().text);
    }
    return verdict;
  }

  std::optional<Statement> startup() const {
    const model::Process& process = graph_.process;
    if (result_.startup_ns < kNotableCall) return std::nullopt;
    CallId longest = kNone;
    for (CallId call = first_call_from(process, window_.startup.start);
         call < graph_.calls.end_id() && graph_.calls.start[call] < window_.startup.end; ++call) {
      if (longest == kNone || graph_.calls.duration(call) > graph_.calls.duration(longest)) longest = call;
    }
    Statement statement{format("Start-up took {}, and no fix is scored on it", duration_text(result_.startup_ns))};
    if (longest != kNone && graph_.calls.duration(longest) >= std::max(kNotableCall, result_.startup_ns / 10)) {
      const OpId op = graph_.order.op_of(longest);
      const bool loads = graph_.host.cause[longest] == Cause::ModuleLoad && op != kNone;
      const std::string length = duration_text(graph_.calls.duration(longest));
      statement.text +=
          loads ? format(": the first launch of {} blocked for {} to load its module", describe_op(process, op), length)
                : format(": {} blocked for {}", describe_call(process, longest), length);
      if (op != kNone) statement.explain = op_id(op);
    }
    statement.text += ".";
    return statement;
  }

 private:
  double stalled(std::initializer_list<Cause> causes) const {
    double total = 0;
    for (const Cause cause : causes) total += static_cast<double>(device_.steady_stalls_ns[cause]);
    return share_of(total, usage_.length);
  }

  const StallGroup* worst_of(Cause first, Cause last) const {
    const auto found = std::find_if(
        device_.worst_stalls.begin(), device_.worst_stalls.end(),
        [&](const StallGroup& group) { return group.cause >= first && group.cause <= last && !group.held; });
    return found == device_.worst_stalls.end() ? nullptr : &*found;
  }

  /// The hardware is no bound if a fix that leaves its work as it is gains much.
  double gain_by_overlap() const {
    if (result_.findings.empty() || result_.findings.front().cause == Cause::PageableCopy) return 0;
    return share_of(result_.findings.front().gain_ns, result_.untraced_steady_ns);
  }

  static std::string id_of(OpId op) { return op == kNone ? "" : op_id(op); }

  std::string more_overlap(bool sms_are_free = false) const {
    // A fix may also shorten operations or overlap the host, and then this would read as a contradiction.
    if (!result_.findings.empty()) return "";
    return format(" More overlap {}{}.",
                  headroom_ < 0.01 ? "gains under 1%"
                                   : format("between its operations gains at most {}", percent_text(headroom_)),
                  sms_are_free
                      ? " while each stream's kernels keep their order. If some need none of each other's results, "
                        "which a trace does not show, separate streams would let them use the free SMs"
                      : "");
  }

  Statement statement(Bound bound, double share) const {
    const std::string percent = percent_text(share);
    if (bound == Bound::Sms) {
      const bool roomy = usage_.filled < 0.75;
      const std::string fill = roomy ? format(", though on only {} of the SMs", percent_text(usage_.filled)) : "";
      return {format("{}: kernels run {} of the time{}.{}",
                     share < 0.5 ? "nothing alone, but most by its kernels"
                     : roomy     ? "its kernels"
                                 : "the SMs",
                     percent, fill, more_overlap(roomy && usage_.queued >= kDominant)),
              id_of(usage_.longest_kernel)};
    }
    if (bound == Bound::Link) {
      const OpKind kind = graph_.ops.kind[usage_.longest_copy];
      const char* engine = graph_.hardware.gpu(device_.device).one_engine ? "the one copy engine"
                           : kind == OpKind::H2D                          ? "the upload engine"
                           : kind == OpKind::D2H                          ? "the download engine"
                                                                          : "the engine for peer copies";
      return {format("the link: {} is the bottleneck, busy {} of the time.{}", engine, percent, more_overlap()),
              id_of(usage_.longest_copy)};
    }
    if (bound == Bound::Collectives) {
      return {format("collectives: for {} of the time one runs with no kernel beside it, which is the most that hiding "
                     "them could gain. That time includes waiting for other ranks.",
                     percent),
              id_of(usage_.longest_collective)};
    }
    const StallGroup* group = bound == Bound::Launches   ? worst_of(Cause::LaunchOverhead, Cause::SmallCopies)
                              : bound == Bound::HostWork ? worst_of(Cause::HostWork, Cause::HostWork)
                                                         : worst_of(Cause::HostSync, Cause::Unknown);
    std::string text =
        bound == Bound::Launches
            ? format("launches: for {} of the time the GPU waits for its next short operation to arrive and start.",
                     percent)
        : bound == Bound::HostWork
            ? format(
                  "work outside CUDA, or idling: the GPU waits for it {} of the time, which is the most that "
                  "shortening it could gain.",
                  percent)
            : format("waits: for {} of the time no kernel runs because something is blocked.", percent);
    if (group == nullptr) return {text};
    if (bound != Bound::Launches)
      text += format(" The largest, {} of the time, is {}.", percent_text(share_of(group->total_ns, usage_.length)),
                     group->waited_for);
    return {text, id_of(group->worst.waiter)};
  }

  const Graph& graph_;
  const Window& window_;
  const Result& result_;
  const DeviceResult& device_;
  Usage usage_;
  double headroom_ = 0;
};

}  // namespace

Verdict reach_verdict(const Graph& graph, const Window& window, const Replay& replay, const Result& result) {
  const auto& flags = graph.ops.flags;
  const OpId hung(
      std::find_if(flags.begin(), flags.end(), [](std::uint8_t flag) { return (flag & model::kUnfinished) != 0; }) -
      flags.begin());
  // One that was merely cut off by the end of the trace leaves no long silence behind it.
  const CallId call = hung < flags.end_id() ? graph.ops.call[hung] : kNone;
  if (call != kNone && graph.ops.end[hung] - graph.calls.start[call] >= kHung) {
    return {Bound::Waits,
            {format("Stuck: {} had not ended {} after it was issued.", describe_op(graph.process, hung),
                    duration_text(graph.ops.end[hung] - graph.calls.start[call])),
             op_id(hung)}};
  }
  const DeviceResult& busiest =
      *std::max_element(result.devices.begin(), result.devices.end(),
                        [](const DeviceResult& a, const DeviceResult& b) { return a.busy_ns < b.busy_ns; });
  const Judge judge(graph, window, replay, result, busiest);
  Verdict verdict = judge.judge();
  const std::vector<Statement> streams = stream_reasons(graph, replay, busiest.device);
  verdict.reasons.insert(verdict.reasons.begin(), streams.begin(), streams.end());
  if (const Time after = window.all.within({window.main_part().hull().end, model::kMaxTime});
      after > result.steady_ns) {
    verdict.reasons.push_back({format(
        "This is about the loop. What follows it took {}, and no fix is scored on that; `--range` can select it.",
        duration_text(after))});
  }
  if (auto startup = judge.startup()) verdict.reasons.push_back(std::move(*startup));
  return verdict;
}

}  // namespace whywait::analysis
