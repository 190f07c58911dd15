#include "analyzer/import/draft/scope_tree.hpp"
#include "analyzer/import/draft/steps.hpp"

namespace whywait::import {

void stack_calls(Draft& draft, ScopeTree& tree) {
  model::Calls& calls = draft.process.calls;
  Table<ThreadId, std::vector<OpenScope>> open(draft.process.threads.size());
  auto next = draft.scopes.begin();
  for (const CallId call : calls.ids()) {
    for (; next != draft.scopes.end() && next->start <= calls.start[call]; ++next) {
      std::vector<OpenScope>& path = open[next->thread];
      while (!path.empty() && !path.back().holds(*next)) path.pop_back();
      if (next->end < calls.start[call]) continue;
      path.push_back({next->end, tree.child(path.empty() ? kNone : path.back().node, next->frame)});
    }
    std::vector<OpenScope>& path = open[calls.thread[call]];
    const Time middle = calls.start[call] + calls.duration(call) / 2;
    while (!path.empty() && path.back().end < middle) path.pop_back();
    if (!path.empty() && calls.stack[call] == kNone) calls.stack[call] = tree.stack(path.back().node);
  }
}

void stack_scopes(Draft& draft) {
  if (draft.scopes.empty()) return;
  ScopeTree tree(draft);
  stack_calls(draft, tree);
  // Nsight Systems has only the operators, and samples of its own.
  if (draft.process.identity.source == model::Source::Kineto) cut_into_spans(draft, tree);
}

}  // namespace whywait::import
