#include <algorithm>

#include "analyzer/import/draft/steps.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import {
namespace {

/// Every path of scopes that occurs, as a tree. A path becomes a stack only once a call is made under it.
class ScopeTree {
 public:
  explicit ScopeTree(Draft& draft) : draft_(draft) {}

  Index child(Index parent, Index frame) {
    const Index node = nodes_.intern({parent, frame});
    if (node == stacks_.size()) stacks_.push_back(kNone);
    return node;
  }

  Index stack(Index node) {
    if (stacks_[node] == kNone) {
      stacks_[node] = static_cast<Index>(draft_.process.stacks.size());
      model::Stack& frames = draft_.process.stacks.emplace_back();
      for (Index at = node; at != kNone && frames.size() < limits::kStackFrames;
           at = static_cast<Index>(nodes_[at][0])) {
        frames.push_back(draft_.scope_frames[nodes_[at][1]]);
      }
      frames.shrink_to_fit();
    }
    return stacks_[node];
  }

 private:
  Draft& draft_;
  Interner<2> nodes_;  // Parent and frame.
  std::vector<Index> stacks_;
};

struct OpenScope {
  Time end;
  Index node;
};

}  // namespace

void stack_scopes(Draft& draft) {
  if (draft.scopes.empty()) return;
  model::Calls& calls = draft.process.calls;
  ScopeTree tree(draft);
  Table<ThreadId, std::vector<OpenScope>> open(draft.process.threads.size());
  auto next = draft.scopes.begin();
  for (const CallId call : calls.ids()) {
    for (; next != draft.scopes.end() && next->start <= calls.start[call]; ++next) {
      std::vector<OpenScope>& path = open[next->thread];
      // A scope that ends first is not this one's parent, even if rounding makes them overlap.
      while (!path.empty() && (path.back().end <= next->start || path.back().end + 1000 < next->end)) path.pop_back();
      if (next->end < calls.start[call]) continue;
      path.push_back({next->end, tree.child(path.empty() ? kNone : path.back().node, next->frame)});
    }
    std::vector<OpenScope>& path = open[calls.thread[call]];
    const Time middle = calls.start[call] + calls.duration(call) / 2;
    while (!path.empty() && path.back().end < middle) path.pop_back();
    if (!path.empty() && calls.stack[call] == kNone) calls.stack[call] = tree.stack(path.back().node);
  }
}

}  // namespace whywait::import
