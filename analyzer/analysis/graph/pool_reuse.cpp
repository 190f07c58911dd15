#include "analyzer/analysis/graph/pool_reuse.hpp"

#include <map>

namespace whywait::analysis {

std::vector<std::pair<CallId, CallId>> find_pool_reuse(const model::Process& process) {
  struct Freed {
    std::uint64_t start;
    CallId call;
  };
  std::vector<std::pair<CallId, CallId>> reuse;
  if (!process.buffers.recorded) return reuse;
  const model::Calls& calls = process.calls;
  std::map<std::uint64_t, Freed> freed;  // Ranges that are apart from each other, by their ends.
  for (const CallId call : calls.ids()) {
    if (!is_pool_call(process.api_kind(call)) || calls.stream[call] == kNone) continue;
    const auto uses = process.buffers.uses_of(calls.given[call]);
    if (uses.size() != 1 || uses.front().buffer == kNone || (calls.flags[call] & model::kCaptured) != 0) continue;
    const model::Buffer& buffer = process.buffers.rows[uses.front().buffer];
    const std::uint64_t start = buffer.address, end = start + buffer.bytes;
    if (end <= start) continue;
    const bool frees = is_free(process.api_kind(call));
    for (auto at = freed.upper_bound(start); at != freed.end() && at->second.start < end;) {
      const Freed old = at->second;
      if (!frees && calls.stream[old.call] != calls.stream[call]) reuse.emplace_back(call, old.call);
      if (old.start < start) freed.emplace(start, old);
      at->second.start = end;
      at = at->first > end ? freed.end() : freed.erase(at);
    }
    if (frees) freed.emplace(end, Freed{start, call});
  }
  return reuse;
}

}  // namespace whywait::analysis
