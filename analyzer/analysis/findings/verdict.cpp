#include "analyzer/analysis/findings/verdict.hpp"

#include <cmath>

#include "analyzer/analysis/findings/stream_reasons.hpp"
#include "analyzer/analysis/metrics/path_shares.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/analysis/statistics.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

using model::OpKind;

// Shares of the critical path.
constexpr double kBounding = 0.25;  // With this much, something else bounds the program even if kernels take more.
constexpr double kMostlyKernels = 0.6;
constexpr double kNotable = 0.15;
constexpr double kHidden = 0.9;  // Of the host's work, if a fix saves about as much.
constexpr double kHostBehindKernels = 0.5;
constexpr double kFullSms = 0.75, kFullEngine = 0.75;
constexpr Time kNotableCall = 1'000'000;
constexpr Time kHung = 1'000'000'000;

/// How the kernels of the steady part use one device.
struct KernelUse {
  double filled = 0;  // The share of the SMs that they reach.
  double queued = 0;  // The share of the time in kernels that had waited for the kernel before them in their stream.
};

KernelUse measure_kernel_use(const Graph& graph, const IntervalSet& steady, const DeviceResult& device) {
  const auto& ops = graph.ops;
  KernelUse use;
  for (const OpId op : ops.ids()) {
    if (ops.kind[op] != OpKind::Compute || graph.process.device_of(op) != device.device) continue;
    const auto time = static_cast<double>(steady.within({ops.start[op], ops.end[op]}));
    use.filled += graph.hardware.shape_of(op).sms * time;
    const OpId before = graph.order.previous_in_stream[op];
    if (before != kNone && graph.waits[op].dependency == before && is_kernel(ops.kind[before])) use.queued += time;
  }
  return {share_of(use.filled, device.steady.union_ns[OpKind::Compute]), share_of(use.queued, steady.length())};
}

std::string id_of(OpId op) { return op == kNone ? "" : op_id(op); }

class Judge {
 public:
  Judge(const Graph& graph, const Window& window, const Replay& replay, const Result& result,
        const DeviceResult& device)
      : graph_(graph), window_(window), replay_(replay), result_(result), device_(device) {}

  Verdict judge() const {
    const Bound bound = largest();
    const std::optional<Verdict> avoidable = word_avoidable(bound);
    Verdict verdict = avoidable ? *avoidable : word(bound);
    for (const Bound other : kPathBounds) {
      if (other == bound || other == Bound::Sms || other == Bound::Tracer || share(other) < kNotable) continue;
      verdict.reasons.push_back({format("Also slowed by {}, {} of the critical path.{}", path_title(other),
                                        percent(other), largest_part(other, "The largest part")),
                                 id_of(result_.path[other].op)});
    }
    return verdict;
  }

 private:
  double share(Bound bound) const { return path_share(result_, bound); }
  std::string percent(Bound bound) const { return percent_text(share(bound)); }
  double busy(OpKind kind) const { return busy_share(result_, device_, kind); }

  Bound largest() const {
    // Launches and host work are both the host's time, and may bound the program together. One stretch of host code
    // that is large by itself says more than the sum of many launches.
    const bool one_stretch = share_of(result_.path[Bound::HostWork].largest_ns, result_.steady_ns) >= kBounding;
    Bound other =
        share(Bound::Launches) > (one_stretch ? 2 : 1) * share(Bound::HostWork) ? Bound::Launches : Bound::HostWork;
    double most = share(Bound::Launches) + share(Bound::HostWork);
    for (const Bound bound : kPathBounds) {
      if (bound != Bound::Sms && bound != Bound::Tracer && share(bound) > most) other = bound, most = share(bound);
    }
    const double untraced = 1 - share(Bound::Tracer);
    return most == 0 || (share(Bound::Sms) >= kMostlyKernels * untraced && most < kBounding * untraced) ? Bound::Sms
                                                                                                        : other;
  }

  /// Work is no bound if a fix that leaves it as it is gains much.
  std::optional<Verdict> word_avoidable(Bound bound) const {
    if (result_.findings.empty() || (bound > Bound::Link && bound != Bound::HostWork)) return std::nullopt;
    const Finding& first = result_.findings.front();
    const double gain = share_of(first.gain_ns, result_.untraced_steady_ns);
    const auto only_pins = [&](const Finding& finding) {
      return finding.number != first.number || finding.cause == Cause::PageableCopy;
    };
    const bool faster_copies = bound == Bound::Link && busiest_engine().share >= kFullEngine &&
                               std::all_of(result_.findings.begin(), result_.findings.end(), only_pins);
    if (gain < kNotable || first.cause == Cause::HostWork || faster_copies ||
        (bound == Bound::HostWork && gain < kHidden * share(bound)))
      return std::nullopt;
    std::string parts;
    for (const Bound part : {Bound::Sms, Bound::Link, Bound::HostWork}) {
      if (part != bound && share(part) < kNotable) continue;
      parts += parts.empty() ? format("{} ({} of the critical path)", path_title(part), percent(part))
                             : format(" and {} ({})", path_title(part), percent(part));
    }
    const Bound instead = bound_of(first.cause) == Bound::Launches ? Bound::Launches : Bound::Waits;
    return Verdict{instead,
                   format("Bound by {}: {}; a fix saves {}.",
                          instead == Bound::Waits ? "work that takes turns" : "launches between its work", parts,
                          percent_text(gain)),
                   {"Much of the work on the critical path need not wait as it does.", id_of(first.worst.waiter)}};
  }

  std::string largest_part(Bound bound, std::string_view subject) const {
    const PathPart& part = result_.path[bound];
    if (bound == Bound::Launches || part.largest.empty()) return "";
    return format(" {} is {}{}: {} of the critical path.", subject, bound == Bound::PageFaults ? "in " : "",
                  part.largest, percent_text(share_of(part.largest_ns, result_.steady_ns)));
  }

  std::string more_overlap(bool sms_are_free = false) const {
    // A fix may also shorten operations or overlap the host, and then this would read as a contradiction.
    if (!result_.findings.empty()) return "";
    // Overlap hides operations behind the busiest resource. Time in which nothing runs is named apart.
    const double headroom =
        share_of(static_cast<double>(device_.steady.busy_ns) - replay_.busiest_resource(), result_.steady_ns);
    const std::string gain =
        headroom < 0.01 ? "gains under 1%" : "between its operations gains at most " + percent_text(headroom);
    if (!sms_are_free) return format(" More overlap {}.", gain);
    return format(
        " More overlap {} while each stream's kernels keep their order. If some need none of each other's results, "
        "separate streams would let them use the free SMs. {}",
        gain,
        graph_.process.buffers.recorded ? "`whywait explain` says what a kernel shares with the one before it."
                                        : "This trace does not show their buffers; one from `whywait run` does.");
  }

  struct Engine {
    std::string_view name;
    double share;
  };

  Engine busiest_engine() const {
    if (graph_.hardware.gpu(device_.device).one_engine)
      return {"the one copy engine", device_.steady.occupancy_any.value_or(0)};
    return std::max({Engine{"the upload engine", busy(OpKind::H2D)}, Engine{"the download engine", busy(OpKind::D2H)},
                     Engine{"the engine for peer copies", busy(OpKind::Peer)}},
                    [](const Engine& a, const Engine& b) { return a.share < b.share; });
  }

  std::string engine_sentence() const {
    const auto [name, most] = busiest_engine();
    return most >= kFullEngine ? format("Busy {} of the time, {} is the bottleneck.", percent_text(most), name)
                               : format("No copy engine is full: {} is busy {} of the time.", name, percent_text(most));
  }

  /// Where another part is larger, the headline must not read as if this one alone decided.
  std::string headline(Bound bound, std::string_view name, std::string_view subject) const {
    const Bound most = *std::max_element(kPathBounds.begin(), kPathBounds.end(),
                                         [&](Bound a, Bound b) { return share(a) < share(b); });
    if (share(most) > share(bound) && most != Bound::Tracer)
      return format("Bound by {} ({} of the critical path) as well as {} ({}).", name, percent(bound), path_title(most),
                    percent(most));
    return format("Bound by {}: {} {} of the critical path{}.", name, subject, percent(bound),
                  share(Bound::Tracer) < kBounding ? "" : format(", and tracing itself {}", percent(Bound::Tracer)));
  }

  std::string_view why_unseen() const {
    const OpId op = result_.path[Bound::Unknown].op;
    return op != kNone && graph_.ops.call[op] == kNone
               ? "The trace lacks the calls that issued some operations, and so what held them up."
               : "The program waits while the GPU seems idle. Kernels and graphs that are launched from the device "
                 "leave no record, nor does another process on the same GPU.";
  }

  Verdict word(Bound bound) const {
    const auto verdict = [&](std::string_view name, std::string_view subject, const std::string& detail) {
      const std::string text = detail.substr(std::min(detail.size(), detail.find_first_not_of(' ')));
      return Verdict{bound, headline(bound, name, subject), {text, id_of(result_.path[bound].op)}};
    };
    const std::string largest = largest_part(bound, format("The largest part of the {}", path_title(bound)));
    switch (bound) {
      case Bound::Sms: {
        const KernelUse use = measure_kernel_use(graph_, window_.steady_part(), device_);
        const bool roomy = use.filled < kFullSms;
        return verdict(roomy ? "its kernels" : "the SMs", roomy ? "they are" : "kernels are",
                       largest +
                           (roomy ? format(" The kernels use only {} of the SMs.", percent_text(use.filled)) : "") +
                           more_overlap(roomy && use.queued >= kNotable));
      }
      case Bound::Link: return verdict("the link", "copies are", engine_sentence() + largest + more_overlap());
      case Bound::Launches:
        return verdict("launches", "issuing and starting work is",
                       "The GPU finishes its short operations before the next have arrived and started.");
      case Bound::HostWork:
        return verdict("host work",
                       result_.path[bound].cause == Cause::HostCallback ? "callbacks and other host code are"
                                                                        : "code outside CUDA is",
                       largest);
      case Bound::Collectives:
        return verdict("collectives", "they are", "That includes waiting for other ranks." + largest);
      case Bound::PageFaults:
        return verdict("page faults", "moving managed memory is",
                       "Managed memory moves page by page as it is touched, and whatever touched it stands still; "
                       "cudaMemPrefetchAsync moves it in one go." +
                           largest);
      case Bound::Unknown:
        return {bound,
                format("No verdict: {} of the critical path is work that the trace cannot see.", percent(bound)),
                {std::string(why_unseen()) + largest, id_of(result_.path[bound].op)}};
      default: return verdict("waits", "blocked calls and queues are", largest);
    }
  }

  const Graph& graph_;
  const Window& window_;
  const Replay& replay_;
  const Result& result_;
  const DeviceResult& device_;
};

/// Work that was merely cut off by the end of the trace leaves no long silence behind it, however long it had queued.
std::optional<Verdict> judge_hang(const Graph& graph) {
  const model::Operations& ops = graph.ops;
  std::vector<OpId> unfinished;
  for (const OpId op : ops.ids()) {
    if (ops.is_unfinished(op)) unfinished.push_back(op);
  }
  if (unfinished.empty()) return std::nullopt;
  std::vector<Time> silent_since(graph.process.devices.size(), std::numeric_limits<Time>::min());
  for (const OpId op : ops.ids()) {
    Time& since = silent_since[graph.process.device_of(op)];
    if (!ops.is_unfinished(op)) since = std::max(since, ops.end[op]);
  }
  for (const OpId op : unfinished) {
    if (ops.call[op] == kNone) continue;
    const Time issued = graph.calls.start[ops.call[op]];
    if (ops.end[op] - std::max(issued, silent_since[graph.process.device_of(op)]) < kHung) continue;
    return Verdict{Bound::Waits,
                   format("{}: {} had not ended {} after it was issued.", Verdict::kStuck,
                          describe_op(graph.process, op), duration_text(ops.end[op] - issued)),
                   {"", op_id(op)}};
  }
  return std::nullopt;
}

/// Irregular host work looks like a server's waiting, so the reader has to know how much was left out.
void qualify_by_idle_time(const Window& window, const Result& result, Verdict& verdict) {
  const double idle = share_of(window.rhythm.idle_ns, window.rhythm.idle_ns + result.steady_ns);
  if (result.range_count || idle < kNotable) return;
  verdict.headline.insert(verdict.headline.size() - 1,
                          format(", leaving out the {} of its loop that looks idle", percent_text(idle)));
  verdict.reasons.insert(
      verdict.reasons.begin(),
      {"Its pauses are rare or irregular, as a server's are. If they are its own work, such as loading data, that "
       "bounds it too: put a range round each whole step, and they count."});
}

std::optional<Statement> slowest_in_startup(const Graph& graph, Interval startup) {
  CallId longest = kNone;
  for (const CallId call : calls_in(graph.process, startup)) {
    if (longest == kNone || graph.calls.duration(call) > graph.calls.duration(longest)) longest = call;
  }
  if (longest == kNone || graph.calls.duration(longest) < std::max(kNotableCall, startup.length() / 3))
    return std::nullopt;
  const OpId op = graph.order.op_of(longest);
  const std::string length = duration_text(graph.calls.duration(longest));
  return Statement{graph.host.cause[longest] == Cause::ModuleLoad && op != kNone
                       ? format("In start-up, the first launch of {} blocked for {} to load its module.",
                                describe_op(graph.process, op), length)
                       : format("In start-up, {} blocked for {}.", describe_call(graph.process, longest), length),
                   id_of(op)};
}

}  // namespace

Verdict reach_verdict(const Graph& graph, const Window& window, const Replay& replay, const Result& result) {
  if (auto stuck = judge_hang(graph)) return std::move(*stuck);
  const DeviceResult& busiest = *std::max_element(
      result.devices.begin(), result.devices.end(),
      [](const DeviceResult& a, const DeviceResult& b) { return a.steady.busy_ns < b.steady.busy_ns; });
  Verdict verdict = Judge(graph, window, replay, result, busiest).judge();
  if (verdict.bound != Bound::Unknown) {
    const std::vector<Statement> streams = stream_reasons(graph, replay, busiest, !result.findings.empty());
    verdict.reasons.insert(verdict.reasons.begin(), streams.begin(), streams.end());
  }
  if (const double hidden = share_of(result.hidden_host_ns, result.steady_ns); hidden >= kHostBehindKernels) {
    verdict.reasons.push_back({format(
        "Faster kernels would gain little: the host is no further ahead, and is busy behind them for {} of the time.",
        percent_text(hidden))});
  }
  qualify_by_idle_time(window, result, verdict);
  if (result.startup_ns > result.steady_ns / 4) {
    if (auto slowest = slowest_in_startup(graph, window.startup)) verdict.reasons.push_back(std::move(*slowest));
  }
  return verdict;
}

}  // namespace whywait::analysis
