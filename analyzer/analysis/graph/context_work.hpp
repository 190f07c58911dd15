#pragma once

#include "analyzer/analysis/graph/dependencies.hpp"

namespace whywait::analysis {

/// What each context has been issued so far, for a walk over the calls in order.
class ContextWork {
 public:
  explicit ContextWork(const model::Process& process);

  /// The last to end of what was issued to the context that the call acts on. `stream` is the call's own, if it has
  /// one. Otherwise the context is the one that the call is seen to have waited for.
  OpId last_before(CallId call, StreamId stream);
  void note_issue(OpId op);

 private:
  using Contexts = std::vector<Index>;  // The latest to be used comes last.

  Index find_context(CallId call) const;
  template <typename Condition>
  Index last_to_end(const Contexts& contexts, Condition condition) const;

  const model::Process& process_;
  const model::Operations& ops_;
  const model::Calls& calls_;
  std::vector<OpId> last_;    // Per context, its green contexts' work included.
  std::vector<OpId> synced_;  // What that was at its latest device sync.
  Table<ThreadId, Contexts> of_thread_;
  Contexts of_any_thread_;
};

}  // namespace whywait::analysis
