#include "analyzer/import/nsys/call_chains.hpp"

#include <algorithm>

#include "analyzer/import/draft/names.hpp"
#include "analyzer/import/limits.hpp"

namespace whywait::import::nsys {

void CallChains::read(const char* table) {
  if (asked_.size() == 0) return;
  std::vector<std::array<Index, 3>> rows;  // What was asked for, depth and frame.
  from_.database.scan(
      table, "id? stackDepth? symbol? module? unresolved? kernelMode? specialEntry?", [&](const Row& row) {
        const Index asked = asked_.find({row[0]});
        // A special entry is a remark, such as "[Max depth]".
        if (asked == kNone || row[5] != 0 || row[6] != 0) return;
        rows.push_back({asked, static_cast<Index>(row[1]), frames_.intern({row[2], row[3], row[4] == 0})});
      });
  if (!std::is_sorted(rows.begin(), rows.end())) std::sort(rows.begin(), rows.end());
  chain_of_asked_.resize(asked_.size());
  Chain chain;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto [asked, depth, frame] = rows[at];
    if (chain.size() < limits::kStackFrames) chain.push_back(frame);
    if (at + 1 < rows.size() && rows[at + 1][0] == asked) continue;
    chain_of_asked_[asked] = &*chains_.insert(chain).first;
    chain.clear();
  }
}

model::Frame CallChains::frame(ProcessDraft& draft, Index row) {
  const auto [symbol, path, resolved] = frames_[row];
  const Index module = draft.modules.intern({path});
  if (module == draft.process.modules.size()) draft.process.modules.push_back({as_valid_utf8(from_.text(path)), ""});
  return {.module = module, .function = resolved != 0 ? draft.text(from_.text(symbol)) : 0};
}

Index CallChains::known_stack(const ProcessDraft& draft, Index asked) const {
  const auto found = asked == kNone ? stacks_.end() : stacks_.find({&draft, chain_of_asked_[asked]});
  return found == stacks_.end() ? kNone : found->second;
}

Index CallChains::stack(ProcessDraft& draft, Index asked) {
  if (asked == kNone || chain_of_asked_[asked] == nullptr) return kNone;
  const Chain& chain = *chain_of_asked_[asked];
  const auto [entry, added] = stacks_.try_emplace({&draft, &chain}, draft.process.stacks.size());
  if (added) {
    model::Stack& frames = draft.process.stacks.emplace_back();
    frames.reserve(chain.size());
    for (const Index row : chain) frames.push_back(frame(draft, row));
    frames_made_ += chain.size();
  }
  return entry->second;
}

}  // namespace whywait::import::nsys
