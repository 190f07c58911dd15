#include <algorithm>
#include <queue>
#include <set>

#include "analyzer/analysis/program/reading.hpp"

namespace whywait::analysis {
namespace {

using model::ApiKind;

/// Calls that threads make at about the same moment take effect in an order that only their outcome shows.
class EffectOrder {
 public:
  EffectOrder(const Graph& graph, const std::vector<Source>& sources)
      : graph_(graph), sources_(sources), followers_(sources.size()), waiting_(sources.size(), 0) {
    for (Index row = 0; row < sources.size(); ++row) {
      if (sources[row].call == kNone) {
        row_of_op_[sources[row].op] = row;
      } else {
        row_of_call_[sources[row].call] = row;
      }
    }
    for (Index row = 0; row < sources.size(); ++row) constrain(row);
  }

  std::vector<Source> sorted() {
    std::vector<Source> order;
    std::priority_queue<Index, std::vector<Index>, std::greater<>> ready;
    for (Index row = 0; row < sources_.size(); ++row) {
      if (waiting_[row] == 0) ready.push(row);
    }
    for (Index stuck = 0; order.size() < sources_.size();) {
      // Contradictory timestamps make circles, and then the earliest goes first.
      for (; ready.empty(); ++stuck) {
        if (std::exchange(waiting_[stuck], 0) > 0) ready.push(stuck);
      }
      const Index row = ready.top();
      ready.pop();
      order.push_back(sources_[row]);
      for (const Index follower : followers_[row]) {
        if (waiting_[follower] == 0) continue;
        if (--waiting_[follower] == 0) ready.push(follower);
      }
    }
    return order;
  }

 private:
  template <typename Key>
  static Index find(const std::unordered_map<Key, Index>& rows, Key key) {
    const auto found = rows.find(key);
    return found == rows.end() ? Index{kNone} : found->second;
  }

  Index row_of(OpId op) const {
    if (op == kNone) return kNone;
    return graph_.ops.call[op] == kNone ? find(row_of_op_, op) : find(row_of_call_, graph_.ops.call[op]);
  }

  void put(Index first, Index second) {
    if (first == kNone || second == kNone || first == second) return;
    followers_[first].push_back(second);
    ++waiting_[second];
  }

  /// Within a thread the calls' own order stands, whatever the GPU's timestamps say.
  void put_across(Index first, Index second) {
    if (first == kNone || second == kNone) return;
    const CallId one = sources_[first].call, other = sources_[second].call;
    if (one == kNone || other == kNone || graph_.calls.thread[one] != graph_.calls.thread[other]) put(first, second);
  }

  void constrain(Index row) {
    const auto [call, lone] = sources_[row];
    if (call == kNone) return put(row_of(graph_.order.previous_in_stream[lone]), row);
    put(find(row_of_call_, graph_.order.previous_call[call]), row);
    put_across(find(row_of_call_, graph_.calls.record[call]), row);
    for (const OpId op : graph_.order.ops_of(call)) put_across(row_of(graph_.order.previous_in_stream[op]), row);
    for (const Edge& edge : graph_.dependencies.covered_by(call)) {
      put_across(row_of(edge.from), row);
      const OpId next = graph_.order.next_in_stream[edge.from];
      if (graph_.process.api_kind(call) == ApiKind::StreamSync &&
          graph_.ops.stream[edge.from] == graph_.calls.stream[call])
        put_across(row, row_of(next));
    }
  }

  const Graph& graph_;
  const std::vector<Source>& sources_;
  std::unordered_map<CallId, Index> row_of_call_;
  std::unordered_map<OpId, Index> row_of_op_;
  std::vector<std::vector<Index>> followers_;
  std::vector<Index> waiting_;
};

}  // namespace

std::vector<Source> list_sources(const Graph& graph, const Callers& callers, const Stretch& stretch) {
  const IdRange<CallId> calls = calls_in(graph.process, stretch.issue);
  std::set<ThreadId> working;
  for (const CallId call : calls) {
    const ApiKind kind = graph.process.api_kind(call);
    // A thread that only polls for a library, as PyTorch's watchdog does, keeps its own time.
    const bool waits = graph.stood_still(call) && (!is_query(kind) || callers.is_users(call));
    if (!graph.order.ops_of(call).empty() || waits || kind == ApiKind::EventRecord ||
        kind == ApiKind::StreamWaitEvent || (is_hidden_work(kind) && acts_without_operation(graph.process, call)))
      working.insert(graph.calls.thread[call]);
  }
  std::vector<Source> sources;
  for (const CallId call : calls) {
    if (working.contains(graph.calls.thread[call])) sources.push_back({.call = call});
  }
  const std::size_t called = sources.size();
  const auto& starts = graph.ops.start;
  for (OpId op(std::lower_bound(starts.begin(), starts.end(), stretch.span.start) - starts.begin());
       op < graph.ops.end_id() && starts[op] < stretch.span.end; ++op) {
    if (graph.ops.call[op] == kNone && graph.ops.end[op] <= stretch.span.end) sources.push_back({.op = op});
  }
  if (working.size() == 1 && sources.size() == called) return sources;
  const auto start = [&](const Source& source) {
    return source.call == kNone ? starts[source.op] : graph.calls.start[source.call];
  };
  std::stable_sort(sources.begin(), sources.end(),
                   [&](const Source& a, const Source& b) { return start(a) < start(b); });
  return EffectOrder(graph, sources).sorted();
}

}  // namespace whywait::analysis
