#include "analyzer/analysis/window/closing.hpp"

#include <map>
#include <set>

namespace whywait::analysis {
namespace {

/// Marks the waits that follow each thread's last kernel or upload in `issue`, or only one thread's.
void mark_closing(const Graph& graph, Interval issue, Table<CallId, bool>& closing, ThreadId only = kNone) {
  struct Tail {
    bool passed = false;  // Its last kernel or upload, going backwards.
    bool waits = false;
    CallId free = kNone;
  };
  std::map<ThreadId, Tail> threads;
  const CallId first = first_call_from(graph.process, issue.start);
  std::size_t passed = 0;
  for (const CallId call : IdRange<CallId>{first, first_call_from(graph.process, issue.end)}.reversed()) {
    if (passed >= graph.process.traced_threads()) break;
    Tail& tail = threads[graph.calls.thread[call]];
    if (tail.passed || (only != kNone && graph.calls.thread[call] != only)) continue;
    const OpId op = graph.order.op_of(call);
    if (op != kNone && (graph.ops.kind[op] != model::OpKind::D2H || graph.order.ops_of(call).size() > 1)) {
      tail.passed = true;
      passed = only == kNone ? passed + 1 : graph.process.traced_threads();
    } else if (graph.host.blocks[call] == Blocks::Never) {
      // A download that only a free waits for: the program relies on that wait for its results.
      if (op != kNone && !tail.waits && tail.free != kNone) closing[tail.free] = true;
    } else if (graph.host.cause[call] == Cause::Allocation) {
      tail.free = call;
    } else {
      closing[call] = tail.waits = true;
    }
  }
}

/// Where no loop is known, any wait for a download may be the one that ends a piece of work.
void mark_waits_for_downloads(const Graph& graph, Interval issue, Table<CallId, bool>& closing) {
  for (CallId call = first_call_from(graph.process, issue.start);
       call < graph.calls.end_id() && graph.calls.start[call] < issue.end; ++call) {
    const OpId blocker = graph.host.blocker[call];
    if (blocker != kNone && graph.ops.kind[blocker] == model::OpKind::D2H &&
        graph.host.cause[call] != Cause::Allocation)
      closing[call] = true;
  }
}

/// Workers run the same code out of step, so a site that always closes one thread's iterations closes the others' too.
void spread_to_other_threads(const Graph& graph, const Window& window, Table<CallId, bool>& closing) {
  if (window.iterations.empty() || graph.process.traced_threads() < 2) return;
  std::map<std::pair<std::uint64_t, ThreadId>, std::pair<std::uint64_t, std::uint64_t>> counts;  // Closing, and all.
  const CallId first = first_call_from(graph.process, window.iterations.front().issue.start);
  const CallId last = first_call_from(graph.process, window.iterations.back().issue.end);
  for (const CallId call : IdRange<CallId>{first, last}) {
    if (!is_sync(graph.process.api_kind(call))) continue;
    auto& [closes, all] = counts[{site_key(graph.process, call), graph.calls.thread[call]}];
    closes += closing[call];
    ++all;
  }
  std::set<std::uint64_t> sites;
  for (const auto& [key, count] : counts) {
    if (count.first >= 3 && 10 * count.first >= 9 * count.second) sites.insert(key.first);
  }
  for (const CallId call : IdRange<CallId>{first, last}) {
    if (is_sync(graph.process.api_kind(call)) && sites.contains(site_key(graph.process, call))) closing[call] = true;
  }
}

}  // namespace

Table<CallId, bool> find_closing_waits(const Graph& graph, const Window& window, std::optional<model::StringId> range) {
  Table<CallId, bool> closing(graph.calls.size(), false);
  for (const Stretch& iteration : window.iterations) mark_closing(graph, iteration.issue, closing);
  auto iteration = window.iterations.begin();
  for (const Stretch& stretch : window.steady) {
    while (iteration != window.iterations.end() && iteration->issue.start < stretch.issue.start) ++iteration;
    if (iteration != window.iterations.end() && iteration->issue == stretch.issue) continue;
    mark_closing(graph, stretch.issue, closing);
    if (!range) mark_waits_for_downloads(graph, stretch.issue, closing);
  }
  for (const model::Range& instance : graph.process.ranges) {
    if (instance.name == range && !window.iterations_fill)
      mark_closing(graph, {instance.start, instance.end}, closing, instance.thread);
  }
  spread_to_other_threads(graph, window, closing);
  return closing;
}

}  // namespace whywait::analysis
