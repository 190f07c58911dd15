#pragma once

#include <set>

#include "analyzer/import/nsys/export.hpp"

namespace whywait::import::nsys {

/// One table of backtraces. The export keeps one for each record, and equal ones become one stack.
class CallChains {
 public:
  explicit CallChains(Export& from) : from_(from) {}

  /// Stands in for the chain's stack until the table has been read.
  Index ask_for(std::int64_t id) { return asked_.intern({id}); }
  /// Keeps only the chains that were asked for.
  void read(const char* table);
  /// A row of the process's stacks for what `ask_for` gave. kNone if the table lacks the chain.
  Index stack(ProcessDraft& draft, Index asked);
  /// How many frames the stacks so far hold.
  std::size_t frames_made() const { return frames_made_; }
  /// Like `stack`, but makes no new one.
  Index known_stack(const ProcessDraft& draft, Index asked) const;

 private:
  using Chain = std::vector<Index>;  // Rows of frames_.

  model::Frame frame(ProcessDraft& draft, Index row);

  Export& from_;
  Interner<1> asked_;
  Interner<3> frames_;  // Symbol, module, and whether the symbol was resolved.
  std::set<Chain> chains_;
  std::vector<const Chain*> chain_of_asked_;
  std::map<std::pair<const ProcessDraft*, const Chain*>, Index> stacks_;
  std::size_t frames_made_ = 0;
};

}  // namespace whywait::import::nsys
