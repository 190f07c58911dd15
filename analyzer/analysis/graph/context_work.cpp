#include "analyzer/analysis/graph/context_work.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

constexpr std::size_t kRecentContexts = 32;

void note_use(std::vector<Index>& contexts, Index context) {
  if (!contexts.empty() && contexts.back() == context) return;
  if (std::erase(contexts, context) == 0 && contexts.size() == kRecentContexts) contexts.erase(contexts.begin());
  contexts.push_back(context);
}

}  // namespace

ContextWork::ContextWork(const model::Process& process)
    : process_(process),
      ops_(process.ops),
      calls_(process.calls),
      last_(count_contexts(process), kNone),
      synced_(last_),
      of_thread_(process.threads.size()) {}

void ContextWork::note_issue(OpId op) {
  const model::Stream& stream = process_.streams[ops_.stream[op]];
  for (const Index context : {stream.context, stream.whole_context()}) {
    if (last_[context] == kNone || ops_.end[op] >= ops_.end[last_[context]]) last_[context] = op;
  }
  note_use(of_any_thread_, stream.whole_context());
}

OpId ContextWork::last_before(CallId call, StreamId stream) {
  const Index context = stream != kNone ? process_.streams[stream].whole_context() : find_context(call);
  if (context == kNone) return kNone;
  if (stream != kNone) note_use(of_thread_[calls_.thread[call]], context);
  const OpId last = last_[context];
  if (process_.api_kind(call) != model::ApiKind::DeviceSync || last == kNone) return last;
  const OpId own = stream != kNone ? last_[process_.streams[stream].context] : last;
  // A green context's sync is for its own work, unless it is seen to have waited for its siblings'.
  const Time free = std::max(calls_.start[call], own == kNone ? -model::kMaxTime : ops_.end[own]);
  if (own != last && (ops_.end[last] <= free + kWakeUp || ops_.end[last] > calls_.end[call] + kClockSlack)) return own;
  return synced_[context] = last;
}

template <typename Condition>
Index ContextWork::last_to_end(const Contexts& contexts, Condition condition) const {
  Index found = kNone;
  for (const Index context : contexts) {
    if (last_[context] == kNone || !condition(context, ops_.end[last_[context]])) continue;
    if (found == kNone || ops_.end[last_[context]] >= ops_.end[last_[found]]) found = context;
  }
  return found;
}

Index ContextWork::find_context(CallId call) const {
  if (of_any_thread_.size() <= 1) return of_any_thread_.empty() ? Index{kNone} : of_any_thread_.front();
  const Contexts& own = of_thread_[calls_.thread[call]].empty() ? of_any_thread_ : of_thread_[calls_.thread[call]];
  const Time start = calls_.start[call], end = calls_.end[call];
  const auto drained_between = [&](Time from, Time until) {
    return [=, this](Index context, Time drained) {
      return from < drained && drained <= until && synced_[context] != last_[context];
    };
  };
  // GPUs that do like work drain at about the same time, so another thread's counts only if it explains more.
  Index found = last_to_end(own, drained_between(start, end));
  const Time explained = found == kNone ? start : ops_.end[last_[found]];
  if (const Index other = last_to_end(of_any_thread_, drained_between(explained + kWakeUp, end)); other != kNone)
    return other;
  // A call that did not have to wait was for a context that had drained, and in a loop over GPUs for the next one.
  if (found == kNone) found = last_to_end(own, drained_between(-model::kMaxTime, end));
  if (found == kNone) found = last_to_end(own, drained_between(end, end + kClockSlack));
  if (found == kNone) found = last_to_end(own, [&](Index, Time drained) { return drained <= end; });
  return found == kNone ? own.back() : found;
}

}  // namespace whywait::analysis
