#include "analyzer/import/draft/scope_tree.hpp"

#include "analyzer/import/limits.hpp"

namespace whywait::import {

Index ScopeTree::child(Index parent, Index frame) {
  const Index node = nodes_.intern({parent, frame});
  if (node == stacks_.size()) stacks_.push_back(kNone);
  return node;
}

Index ScopeTree::stack(Index node) {
  if (stacks_[node] == kNone) {
    stacks_[node] = static_cast<Index>(draft_.process.stacks.size());
    model::Stack& frames = draft_.process.stacks.emplace_back();
    for (Index at = node; at != kNone && frames.size() < limits::kStackFrames; at = parent(at)) {
      frames.push_back(draft_.scope_frames[frame(at)]);
    }
    frames.shrink_to_fit();
  }
  return stacks_[node];
}

}  // namespace whywait::import
