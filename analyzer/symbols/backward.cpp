#include "analyzer/symbols/backward.hpp"

#include <algorithm>

#include "analyzer/model/words.hpp"

namespace whywait::symbols {
namespace {

using model::CallId;
using model::Frame;
using model::FrameKind;
using model::Index;
using model::kNone;
using model::Table;
using model::ThreadId;
using model::Time;

/// In all the new stacks together: 64 MiB.
constexpr std::size_t kMostJoinedFrames = std::size_t{1} << 21;

bool starts_backward_pass(const model::Strings& strings, const Frame& frame) {
  if (frame.kind != FrameKind::Python) return false;
  const std::string_view function = strings[frame.function], file = strings[frame.file];
  return is_one_of(function, "backward Tensor.backward grad _engine_run_backward") &&
         any_word("torch/_tensor.py torch/tensor.py torch/autograd/__init__.py torch/autograd/graph.py",
                  [&](std::string_view own) { return file.ends_with(own); });
}

bool is_autograd_engine(const model::Strings& strings, const Frame& frame) {
  return starts_with_any(strings[frame.function], "torch::autograd::Engine::thread_ autograd::engine::");
}

/// A call or span that shows a thread inside `backward()`.
struct Sighting {
  Time start = 0;
  Time end = 0;
  Time since = 0;                // When the thread was last seen before,
  Time until = model::kMaxTime;  // and when it is next seen. It may have been inside for all of that time.
  Index caller = kNone;
};

class BackwardPasses {
 public:
  BackwardPasses(model::Process& process, SiteFinder& finder) : process_(process), finder_(finder) {}

  void attribute() {
    find_callers();
    if (callers_.empty()) return;
    find_sightings();
    if (sightings_.empty()) return;
    const Table<ThreadId, bool> is_engines = find_engine_threads();
    model::Calls& calls = process_.calls;
    for (const CallId call : calls.ids()) {
      if (is_engines[calls.thread[call]] && calls.stack[call] != kNone) join(calls.stack[call], calls.start[call]);
    }
    for (model::HostSpan& span : process_.host.spans) {
      if (is_engines[span.thread] && !is_idle(span)) join(span.stack, span.start + (span.end - span.start) / 2);
    }
  }

 private:
  using FrameKey = std::tuple<model::StringId, model::StringId, std::uint32_t>;

  bool has_line(Index stack) const { return stack != kNone && process_.sites[stack].user.file != 0; }

  /// A caller is the frames from `backward()` outwards. Many stacks have the same.
  void find_callers() {
    std::map<std::vector<FrameKey>, Index> known;
    caller_of_.assign(process_.stacks.size(), kNone);
    for (Index row = 0; row < process_.stacks.size(); ++row) {
      if (!has_line(row)) continue;
      const model::Stack& stack = process_.stacks[row];
      Index depth = process_.sites[row].user_depth;
      while (depth > 0 && !starts_backward_pass(process_.strings, stack[depth - 1])) --depth;
      if (depth == 0) continue;
      model::Stack frames(stack.begin() + depth - 1, stack.end());
      frames.front().line = 0;  // The thread was seen at some line of it, but waits at another.
      std::vector<FrameKey> key;
      for (const Frame& frame : frames) key.emplace_back(frame.function, frame.file, frame.line);
      const auto [entry, added] = known.try_emplace(std::move(key), callers_.size());
      if (added) callers_.push_back(std::move(frames));
      caller_of_[row] = entry->second;
    }
  }

  /// Calls count too: `backward()` launches a kernel for the first gradient, however short the pass.
  void find_sightings() {
    struct Trail {
      Time reached = 0;
      Index open = kNone;  // Its latest sighting, until the thread is seen again.
    };
    Table<ThreadId, Trail> trails(process_.threads.size());
    const auto see = [&](ThreadId thread, Time start, Time end, Index stack) {
      if (stack == kNone) return;
      Trail& trail = trails[thread];
      if (trail.open != kNone) sightings_[trail.open].until = start;
      trail.open = caller_of_[stack] == kNone ? kNone : static_cast<Index>(sightings_.size());
      if (trail.open != kNone)
        sightings_.push_back({.start = start, .end = end, .since = trail.reached, .caller = caller_of_[stack]});
      trail.reached = end;
    };
    std::vector<const model::HostSpan*> spans;
    spans.reserve(process_.host.spans.size());
    for (const model::HostSpan& span : process_.host.spans) spans.push_back(&span);
    std::stable_sort(spans.begin(), spans.end(), [](auto* a, auto* b) { return a->start < b->start; });
    auto next = spans.begin();
    const auto see_spans_until = [&](Time moment) {
      for (; next != spans.end() && (*next)->start <= moment; ++next)
        see((*next)->thread, (*next)->start, (*next)->end, (*next)->stack);
    };
    const model::Calls& calls = process_.calls;
    for (const CallId call : calls.ids()) {
      see_spans_until(calls.start[call]);
      see(calls.thread[call], calls.start[call], calls.end[call], calls.stack[call]);
    }
    see_spans_until(model::kMaxTime);
  }

  Table<ThreadId, bool> find_engine_threads() const {
    // The user's own thread runs the engine too, for tensors on the host, but under the user's frames.
    std::vector<bool> only_engine(process_.stacks.size());
    for (Index row = 0; row < only_engine.size(); ++row) {
      const model::Stack& stack = process_.stacks[row];
      only_engine[row] = !has_line(row) && std::any_of(stack.rbegin(), stack.rend(), [&](const Frame& frame) {
        return is_autograd_engine(process_.strings, frame);
      });
    }
    Table<ThreadId, bool> found(process_.threads.size());
    for (const ThreadId thread : found.ids())
      found[thread] = contains_any(process_.strings[process_.threads[thread].name], "pt_autograd");
    const auto note = [&](ThreadId thread, Index stack) {
      if (stack != kNone && only_engine[stack]) found[thread] = true;
    };
    for (const CallId call : process_.calls.ids()) note(process_.calls.thread[call], process_.calls.stack[call]);
    for (const model::HostSpan& span : process_.host.spans) note(span.thread, span.stack);
    return found;
  }

  /// Between passes, the engine's threads wait on their queues.
  bool is_idle(const model::HostSpan& span) const {
    if (span.state == model::HostState::Running || span.state == model::HostState::Gil) return false;
    return span.stack == kNone || process_.stacks[span.stack].empty() ||
           process_.stacks[span.stack].back().kind == FrameKind::Native;
  }

  Index caller_at(Time moment) const {
    const auto after = std::upper_bound(sightings_.begin(), sightings_.end(), moment,
                                        [](Time time, const Sighting& sighting) { return time < sighting.start; });
    if (after == sightings_.begin()) return after->caller;
    const Sighting& before = after[-1];
    if (after == sightings_.end() || moment < before.until) return before.caller;
    // Failing both, the pass fell between two samples.
    return moment >= after->since || after->start - moment < moment - before.end ? after->caller : before.caller;
  }

  void join(Index& stack, Time moment) {
    if (has_line(stack)) return;
    const Index caller = caller_at(moment);
    const auto [entry, added] = joined_.try_emplace({stack, caller}, stack);
    if (added && joined_frames_ < kMostJoinedFrames) {
      model::Stack frames = stack == kNone ? model::Stack() : process_.stacks[stack];
      frames.insert(frames.end(), callers_[caller].begin(), callers_[caller].end());
      joined_frames_ += frames.size();
      entry->second = static_cast<Index>(process_.stacks.size());
      process_.sites.push_back(finder_.site_of(frames));
      process_.stacks.push_back(std::move(frames));
    }
    stack = entry->second;
  }

  model::Process& process_;
  SiteFinder& finder_;
  std::vector<model::Stack> callers_;
  std::vector<Index> caller_of_;     // By stack.
  std::vector<Sighting> sightings_;  // By start.
  std::map<std::pair<Index, Index>, Index> joined_;
  std::size_t joined_frames_ = 0;
};

}  // namespace

void attribute_backward_passes(model::Process& process, SiteFinder& finder) {
  BackwardPasses(process, finder).attribute();
}

}  // namespace whywait::symbols
