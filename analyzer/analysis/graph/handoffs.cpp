#include "analyzer/analysis/graph/handoffs.hpp"

#include <algorithm>

namespace whywait::analysis {
namespace {

constexpr Time kShortestPause = 100'000;
constexpr Time kThreadWakeUp = 200'000;
constexpr std::size_t kThreadsWatched = 64;

struct ThreadActivity {
  ThreadId thread = kNone;
  CallId last = kNone;
  CallId before_pause = kNone;  // The call before its latest pause.
};

/// Threads that only poll, such as NCCL's watchdog, keep their own time and hand nothing over.
Table<ThreadId, bool> working_threads(const model::Process& process, const Order& order) {
  Table<ThreadId, bool> working(process.threads.size(), false);
  for (const CallId call : process.calls.ids()) {
    if (is_sync(process.api_kind(call)) || !order.ops_of(call).empty()) working[process.calls.thread[call]] = true;
  }
  return working;
}

}  // namespace

Handoffs::Handoffs(const model::Process& process, const Order& order) {
  const auto& calls = process.calls;
  const Table<ThreadId, bool> working = working_threads(process, order);
  if (std::count(working.begin(), working.end(), true) < 2) return;

  Table<CallId, Time> resumes(calls.size(), model::kMaxTime);
  for (const CallId call : calls.ids()) {
    if (order.previous_call[call] != kNone) resumes[order.previous_call[call]] = calls.start[call];
  }
  std::vector<ThreadActivity> watched;
  std::vector<Handoff> found;
  for (const CallId call : calls.ids()) {
    const ThreadId thread = calls.thread[call];
    if (!working[thread]) continue;
    const CallId previous = order.previous_call[call];
    const Time paused = previous == kNone ? calls.start.front() : calls.end[previous];
    const Time resumed = calls.start[call];
    const bool pause = resumed - paused >= kShortestPause;

    found.clear();
    bool took_turns = false;
    for (const ThreadActivity& other : watched) {
      if (!pause) break;
      const bool silent = resumes[other.last] >= std::max(resumed, calls.end[other.last] + kShortestPause);
      const CallId after = silent && calls.end[other.last] <= resumed ? other.last : other.before_pause;
      if (other.thread == thread || after == kNone || calls.end[after] <= paused) continue;
      found.push_back({call, after});
      // It was silent when this thread stopped, worked through most of the pause, and is silent again.
      const CallId first_of_turn = other.before_pause;
      took_turns |= after == other.last && calls.end[after] - paused >= (resumed - paused) / 2 &&
                    resumes[after] - resumed >= resumed - calls.end[after] &&
                    (first_of_turn == kNone || resumes[first_of_turn] >= paused);
    }
    std::sort(found.begin(), found.end(), [&](const Handoff& a, const Handoff& b) {
      return std::pair(calls.end[a.after], a.after) > std::pair(calls.end[b.after], b.after);
    });
    if (!found.empty()) {
      const Time wake_up = resumed - calls.end[found.front().after];
      const bool prompt = wake_up <= kThreadWakeUp && wake_up <= (resumed - paused) / 5;
      if (prompt || took_turns) rows_.insert(rows_.end(), found.begin(), found.end());
    }

    auto own =
        std::find_if(watched.begin(), watched.end(), [&](const ThreadActivity& row) { return row.thread == thread; });
    if (own == watched.end()) {
      if (watched.size() == kThreadsWatched) watched.erase(watched.begin());
      own = watched.insert(watched.end(), {thread});
    }
    own->last = call;
    if (pause) own->before_pause = previous;
  }
}

std::span<const Handoff> Handoffs::of(CallId call) const {
  const auto [first, last] = std::equal_range(rows_.begin(), rows_.end(), Handoff{call},
                                              [](const Handoff& a, const Handoff& b) { return a.call < b.call; });
  return {first, last};
}

}  // namespace whywait::analysis
