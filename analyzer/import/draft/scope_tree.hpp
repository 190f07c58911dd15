#pragma once

#include "analyzer/import/draft/draft.hpp"

namespace whywait::import {

/// Every path of scopes that occurs, as a tree. A path becomes a stack only once it is asked for.
class ScopeTree {
 public:
  explicit ScopeTree(Draft& draft) : draft_(draft) {}

  /// A node comes after its parent.
  Index child(Index parent, Index frame);
  Index parent(Index node) const { return static_cast<Index>(nodes_[node][0]); }
  /// A row of Draft::scope_frames.
  Index frame(Index node) const { return static_cast<Index>(nodes_[node][1]); }
  Index size() const { return nodes_.size(); }

  bool has_stack(Index node) const { return stacks_[node] != kNone; }
  /// A row of Process::stacks.
  Index stack(Index node);

 private:
  Draft& draft_;
  Interner<2> nodes_;  // Parent and frame.
  std::vector<Index> stacks_;
};

struct OpenScope {
  Time end;
  Index node;

  /// A scope that ends first is not the other's parent, even if rounding makes them overlap.
  bool holds(const Scope& inner) const { return end > inner.start && end + 1000 >= inner.end; }
};

/// Gives calls that have no stack the scopes around them as one.
void stack_calls(Draft& draft, ScopeTree& tree);
/// Cuts each thread's time into spans by its innermost scope.
void cut_into_spans(Draft& draft, ScopeTree& tree);

}  // namespace whywait::import
