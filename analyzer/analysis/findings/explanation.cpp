#include "analyzer/analysis/findings/explanation.hpp"

#include <algorithm>

#include "analyzer/analysis/findings/folded_links.hpp"
#include "analyzer/analysis/findings/protection.hpp"
#include "analyzer/analysis/findings/stream_reasons.hpp"
#include "analyzer/analysis/graph/trail.hpp"
#include "analyzer/analysis/metrics/wait_totals.hpp"
#include "analyzer/analysis/naming.hpp"
#include "analyzer/model/text.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostLinksFollowed = 20'000;
constexpr std::size_t kMostWaitsJudged = 3;

class Teller {
 public:
  Teller(const Graph& graph, std::vector<Link>& links) : graph_(graph), process_(graph.process), links_(links) {}

  void tell(OpId op, Interval span) {
    while (op != kNone && span.length() > 0 && links_.size() < kMostLinksFollowed) {
      OpId jump = kNone;
      follow_back(graph_, op, span, [&](const Leg& leg) {
        add(leg);
        // A thread that waited for the GPU leads on to what it waited for.
        if (leg.kind == Leg::Kind::InCall && leg.blocker != kNone && graph_.ops.start[leg.blocker] < span.end) {
          jump = leg.blocker;
          waits.emplace_back(leg.call, false);
          span.end = std::min({graph_.ops.end[jump], leg.when.end, span.end - 1});
          links_.back().when.start = std::max(span.start, span.end);
        }
        return jump == kNone && links_.size() < kMostLinksFollowed;
      });
      op = jump;
    }
  }

  /// The waits that were met, the latest first: each call, and whether it waits by going to the default stream.
  std::vector<std::pair<CallId, bool>> waits;

 private:
  enum class Run : std::uint8_t { None, Operations, Issuing };

  void add(const Leg& leg) {
    const bool issuing =
        leg.kind >= Leg::Kind::InCall && (leg.cause == Cause::LaunchOverhead || leg.cause == Cause::SmallCopies);
    if (issuing) return add_issuing(leg);
    if (leg.kind == Leg::Kind::Running) return add_running(leg);
    if (leg.when.length() <= graph_.dispatch_limit && leg.kind != Leg::Kind::InCall && !links_.empty()) {
      links_.back().when.start = leg.when.start;
      return;
    }
    std::string text = leg.kind == Leg::Kind::Waiting  ? waiting_text(leg)
                       : leg.kind == Leg::Kind::InCall ? call_text(leg)
                                                       : describe_host_work(graph_, leg.call);
    if (!links_.empty() && links_.back().text == text) {
      links_.back().when.start = leg.when.start;
      return;
    }
    push(leg, std::move(text), Run::None);
  }

  void add_running(const Leg& leg) {
    const bool follows = waiter_ != kNone && graph_.waits[waiter_].dependency == leg.op;
    const Cause cause = follows ? graph_.waits[waiter_].not_ready : Cause::StreamOrder;
    if (const Edge edge = follows ? graph_.binding_edge(waiter_) : Edge{};
        follows && edge.via != kNone && (edge.kind == EdgeKind::Event || edge.kind == EdgeKind::DefaultStream))
      waits.emplace_back(edge.via, edge.kind == EdgeKind::DefaultStream);
    if (run_ == Run::Operations && follows && cause == Cause::StreamOrder) {
      if (leg.op != waiter_) ++count_;
      links_.back().when.start = leg.when.start;
      links_.back().text =
          format("{} and {} after it ran in turn on {}{}", describe_op(process_, leg.op),
                 count_text(count_ - 1, "operation"), stream_label(process_, graph_.ops.stream[leg.op]), reason_);
    } else if (run_ == Run::Operations && leg.op == waiter_) {
      links_.back().when.start = leg.when.start;
    } else {
      reason_ = follows ? dependency_text(waiter_) : "";
      push(leg, format("{} ran{}", describe_op(process_, leg.op), reason_), Run::Operations);
      links_.back().cause = cause;
    }
    waiter_ = leg.op;
  }

  void add_issuing(const Leg& leg) {
    if (run_ != Run::Issuing)
      push(leg, format("the thread issued {}", describe_op(process_, leg.op)), Run::Issuing), last_call_ = leg.call;
    if (leg.call != last_call_) {
      last_call_ = leg.call;
      links_.back().text = format("the thread made {} in a row, from {} on", count_text(++count_, "call"),
                                  describe_call(process_, leg.call));
    }
    links_.back().when.start = leg.when.start;
  }

  void push(const Leg& leg, std::string text, Run run) {
    links_.push_back({leg.when, leg.cause, std::move(text)});
    run_ = run;
    count_ = 1;
    waiter_ = leg.kind == Leg::Kind::Waiting ? leg.op : kNone;
  }

  std::string dependency_text(OpId waiter) const {
    const Edge edge = graph_.binding_edge(waiter);
    const std::string name = op_name(process_, waiter);
    switch (edge.kind) {
      case EdgeKind::Stream: return format("; {} comes next in the stream", name);
      case EdgeKind::Graph: return format("; {} follows by a graph edge", name);
      case EdgeKind::Event: return format("; {} waited for it through {}", name, describe_call(process_, edge.via));
      case EdgeKind::Pool:
        return format("; {} waited for it since {} reused a block that was freed after it", name,
                      describe_call(process_, edge.via));
      case EdgeKind::DefaultStream:
        return format("; the legacy default stream made {} wait for it, because of {}", name,
                      describe_call(process_, edge.via));
      default: return format("; {} started just as it ended, so a wait is inferred", name);
    }
  }

  std::string waiting_text(const Leg& leg) const {
    const std::string waiter = op_name(process_, leg.op);
    if (leg.cause == Cause::Dispatch) return format("{} was dispatched", waiter);
    if (leg.blocker == kNone) return format("{} waited for {}", waiter, cause_meaning(leg.cause));
    const std::string blocker = describe_op(process_, leg.blocker);
    if (leg.cause == Cause::SmCapacity) {
      return format("{} was ready, but {} filled the SMs with {} of blocks", waiter, blocker,
                    count_text(static_cast<std::uint64_t>(graph_.hardware.shape_of(leg.blocker).waves), "wave"));
    }
    if (leg.cause == Cause::ContextSwitch)
      return format("{} was ready, but {} of another context had the GPU", waiter, blocker);
    const char* queue = leg.cause == Cause::CopyEngine ? "on its copy engine" : "in its hardware queue";
    if (leg.blocker == graph_.waits[leg.op].holder && leg.when.end > graph_.waits[leg.op].at_head)
      return format("{} was ready, but {} was running {}", waiter, blocker, queue);
    return format("{} was ready, but {} was ahead of it {} and not ready", waiter, blocker, queue);
  }

  std::string call_text(const Leg& leg) const {
    const std::string text = format("{} sat in {}", thread_label(process_, graph_.calls.thread[leg.call]),
                                    describe_call(process_, leg.call));
    if (leg.cause != graph_.host.cause[leg.call]) return format("{}, waiting for {}", text, cause_meaning(leg.cause));
    return leg.blocker == kNone
               ? text
               : format("{} for {}, waiting for {}", text, duration_text(graph_.calls.duration(leg.call)),
                        op_name(process_, leg.blocker));
  }

  const Graph& graph_;
  const model::Process& process_;
  std::vector<Link>& links_;
  Run run_ = Run::None;
  std::uint64_t count_ = 0;
  OpId waiter_ = kNone;
  CallId last_call_ = kNone;
  std::string reason_;
};

/// Since when no kernel has run, as a stall is counted.
Time last_kernel_end(const Graph& graph, OpId op, Time earliest) {
  for (OpId before = op; before > OpId(0) && graph.ops.start[before] >= earliest;) {
    before = before - 1;
    if (is_kernel(graph.ops.kind[before])) return std::max(earliest, graph.ops.end[before]);
  }
  return graph.ops.start[op];
}

Time horizon(const Graph& graph, const Window& window, OpId op) {
  const CallId call = graph.ops.call[op];
  const Time issued = std::min(graph.ops.start[op], call == kNone ? graph.ops.start[op] : graph.calls.start[call]);
  const auto after = std::partition_point(window.steady.begin(), window.steady.end(),
                                          [&](const Stretch& stretch) { return stretch.issue.start <= issued; });
  if (after == window.steady.begin()) return std::min(issued, std::min(window.startup.start, window.all.hull().start));
  // The first operation of an iteration waits for whatever came between it and the one before.
  const Stretch& own = *(after - 1);
  const CallId opening = first_call_from(graph.process, own.issue.start);
  const bool first = call != kNone && graph.order.first_op[call] == graph.order.first_op[opening];
  if (first && after - 1 != window.steady.begin()) {
    const Time last_call_end = opening > CallId(0) ? graph.calls.end[opening - 1] : own.issue.start;
    return std::min(
        {own.issue.start, (after - 2)->span.end, last_call_end, last_kernel_end(graph, op, (after - 2)->issue.start)});
  }
  return first && window.iterations.empty() ? std::min(own.issue.start, window.all.hull().start) : own.issue.start;
}

void note_protection(const ProgramReader& reader, Subject subject, std::vector<std::pair<CallId, bool>> waits,
                     std::vector<Statement>& notes) {
  const Graph& graph = reader.graph;
  if (subject.call != kNone) waits.emplace(waits.begin(), subject.call, false);
  std::set<std::uint64_t> sites;
  for (const auto& [call, implicit] : waits) {
    if (sites.size() == kMostWaitsJudged || !sites.insert(2 * site_key(graph.process, call) + implicit).second)
      continue;
    if (std::string text = say_what_it_protects(reader, call, implicit); !text.empty())
      notes.push_back({std::move(text)});
  }
  const OpId awaited = graph.waits[subject.op].dependency;
  if (awaited == kNone || graph.binding_edge(subject.op).kind != EdgeKind::Stream) return;
  if (std::string text = say_what_they_share(reader, awaited, subject.op); !text.empty())
    notes.push_back({std::move(text)});
}

}  // namespace

Explanation explain_wait(const ProgramReader& reader, const Result& result, Subject subject) {
  const Graph& graph = reader.graph;
  const OpId op = subject.op;
  const model::Process& process = graph.process;
  const Wait& wait = graph.waits[op];
  Explanation explanation{.zero = graph.ops.start[op]};
  explanation.subject =
      format("{}: {} on {} started {} after it was issued, and ran for {}.", op_id(op),
             source_label(process, graph.ops.call[op]).empty() ? op_name(process, op) : describe_op(process, op),
             stream_label(process, graph.ops.stream[op]), duration_text(explanation.zero - wait.issued),
             duration_text(graph.ops.duration(op)));
  Teller teller(graph, explanation.links);
  teller.tell(op, {horizon(graph, reader.window, op), explanation.zero});
  explanation.links = fold_minor_links(std::move(explanation.links));

  if (result.verdict.bound == Bound::Failed) explanation.notes.push_back({result.verdict.headline});
  const Time faulting = graph.faults.on_device(process.device_of(op)).within({graph.ops.start[op], graph.ops.end[op]});
  if (faulting > 0 && is_kernel(graph.ops.kind[op]))
    explanation.notes.push_back(
        {format("For {} of its run, managed memory was moving on demand.", duration_text(faulting))});
  if (const OpId overtaken = overtaken_by_priority(graph, op); overtaken != kNone) {
    explanation.notes.push_back(
        {format("Its stream's higher priority let it start between the waves of {}, {} before that ended.",
                describe_op(process, overtaken), duration_text(graph.ops.end[overtaken] - explanation.zero))});
  }
  note_protection(reader, subject, std::move(teller.waits), explanation.notes);
  const auto on_chain = [&](Cause cause) {
    return std::any_of(explanation.links.begin(), explanation.links.end(),
                       [&](const Link& link) { return link.cause == cause; });
  };
  for (const Finding& finding : result.findings) {
    if (!on_chain(finding.cause)) continue;
    explanation.notes.push_back(
        {format("Finding {} of the report is about {}: {}.", finding.number, cause_key(finding.cause), finding.fix)});
  }
  for (const Dismissed& dismissed : result.dismissed) {
    if (!on_chain(dismissed.cause)) continue;
    const std::string gain = format("\"{}\" would gain {} in all", dismissed.fix, duration_text(dismissed.gain_ns));
    explanation.notes.push_back({dismissed.refused ? format("{}, and is not offered: the report says why.", gain)
                                                   : format("A wait is not always a loss: {}.", gain)});
  }
  return explanation;
}

}  // namespace whywait::analysis
