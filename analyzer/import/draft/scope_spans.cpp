#include <algorithm>
#include <numeric>

#include "analyzer/import/draft/host_states.hpp"
#include "analyzer/import/draft/scope_tree.hpp"
#include "analyzer/import/draft/steps.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import {
namespace {

/// Appends one thread's spans, each with a node of the tree in place of its stack.
class ScopeCutter {
 public:
  ScopeCutter(ScopeTree& tree, std::vector<model::HostSpan>& spans) : tree_(tree), spans_(spans) {}

  void open(const Scope& scope) {
    if (scope.thread != thread_) {
      finish();
      thread_ = scope.thread;
    }
    // A `with` block's range starts in __enter__ and ends in __exit__, so a scope may be left before its end.
    while (!path_.empty() && !path_.back().holds(scope)) close(std::min(path_.back().end, scope.start));
    if (!path_.empty()) advance(scope.start);
    now_ = scope.start;
    path_.push_back({scope.end, tree_.child(path_.empty() ? kNone : path_.back().node, scope.frame)});
  }

  void finish() {
    while (!path_.empty()) close(path_.back().end);
  }

 private:
  void advance(Time to) {
    if (to <= now_) return;
    spans_.push_back({.start = now_, .end = to, .thread = thread_, .stack = path_.back().node});
    now_ = to;
  }

  void close(Time at) {
    advance(at);
    path_.pop_back();
  }

  ScopeTree& tree_;
  std::vector<model::HostSpan>& spans_;
  std::vector<OpenScope> path_;
  ThreadId thread_ = kNone;
  Time now_ = 0;
};

/// For each node, the one whose stack it gets: itself, or past the limit on frames an outer one. Those with the least
/// time in and under them give way first.
std::vector<Index> nodes_to_show(const ScopeTree& tree, const std::vector<model::HostSpan>& spans) {
  std::vector<double> time(tree.size());
  for (const model::HostSpan& span : spans) time[span.stack] += static_cast<double>(span.end - span.start);
  for (Index node = tree.size(); node-- > 0;) {
    if (tree.parent(node) != kNone) time[tree.parent(node)] += time[node];
  }
  std::vector<Index> longest_first(tree.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  // Being stable, this keeps a parent before its children.
  std::stable_sort(longest_first.begin(), longest_first.end(), [&](Index a, Index b) { return time[a] > time[b]; });

  std::vector<Index> shown(tree.size());
  std::vector<std::size_t> depth(tree.size());
  std::size_t frames = 0;
  for (const Index node : longest_first) {
    const Index parent = tree.parent(node);
    depth[node] = parent == kNone ? 1 : std::min(depth[parent] + 1, limits::kStackFrames);
    if (!tree.has_stack(node)) frames += depth[node];
    const bool fits = frames <= limits::kSpanFrames || tree.has_stack(node) || parent == kNone;
    shown[node] = fits ? node : shown[parent];
  }
  return shown;
}

/// What a thread does while each of the draft's scope frames is its innermost.
std::vector<std::pair<model::HostState, StringId>> states_of_frames(Draft& draft) {
  std::vector<std::pair<model::HostState, StringId>> states(draft.scope_frames.size());
  for (std::size_t at = 0; at < states.size(); ++at) {
    const model::Frame& frame = draft.scope_frames[at];
    if (frame.kind != model::FrameKind::Python || frame.file != 0) continue;
    const BuiltIn built_in = parse_built_in(draft.process.strings[frame.function]);
    const model::HostState state = state_in_built_in(built_in);
    const bool blocked = state != model::HostState::Running && state != model::HostState::Collecting;
    states[at] = {state, blocked ? draft.text(built_in.function) : 0};
  }
  return states;
}

}  // namespace

void cut_into_spans(Draft& draft, ScopeTree& tree) {
  std::vector<model::HostSpan>& spans = draft.process.host.spans;
  std::vector<Index> by_thread(draft.scopes.size());
  std::iota(by_thread.begin(), by_thread.end(), 0);
  std::stable_sort(by_thread.begin(), by_thread.end(),
                   [&](Index a, Index b) { return draft.scopes[a].thread < draft.scopes[b].thread; });
  spans.reserve(2 * draft.scopes.size());
  ScopeCutter cutter(tree, spans);
  for (const Index scope : by_thread) cutter.open(draft.scopes[scope]);
  cutter.finish();

  const std::vector<Index> shown = nodes_to_show(tree, spans);
  const auto states = states_of_frames(draft);
  for (model::HostSpan& span : spans) {
    std::tie(span.state, span.blocked_in) = states[tree.frame(span.stack)];
    span.stack = tree.stack(shown[span.stack]);
  }
}

}  // namespace whywait::import
