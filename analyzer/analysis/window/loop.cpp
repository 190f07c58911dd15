#include "analyzer/analysis/window/loop.hpp"

#include <algorithm>
#include <map>

#include "analyzer/analysis/window/period.hpp"
#include "analyzer/analysis/window/stretches.hpp"
#include "analyzer/analysis/window/thread_rounds.hpp"

namespace whywait::analysis {
namespace {

constexpr double kRangeCoverage = 0.6;
constexpr std::size_t kRangesTried = 16, kRareEvent = 32;
constexpr std::size_t kMostBatchesInAStep = 32, kMostBatchesInAClosedStep = 256;
constexpr Index kCallsInFlight = 64;

bool explicit_wait(const Graph& graph, CallId call) {
  return is_sync(graph.process.api_kind(call)) || graph.host.blocks[call] == Blocks::OnCovered;
}

/// A poll is the iteration's wait even where the host was so late that it succeeded at once.
bool ends_poll(const Graph& graph, CallId call) {
  return graph.process.api_kind(call) == model::ApiKind::StreamQuery &&
         (graph.calls.flags[call] & model::kNotReady) == 0;
}

/// Streams and sizes are left out of a token: they rotate and vary between iterations that are alike.
Tokens tokens_of(const Graph& graph, IdRange<CallId> calls, ThreadId thread, bool with_polls = true) {
  Tokens tokens(calls.last - calls.first);
  for (const CallId call : calls) {
    if (thread != kNone && graph.calls.thread[call] != thread) continue;
    const OpId op = graph.order.op_of(call);
    if (op != kNone) {
      const model::OpKind kind = graph.ops.kind[op];
      Token token{.call = call, .download = kind == model::OpKind::D2H};
      token.sync = token.download && graph.host.blocks[call] == Blocks::OnOwnEnd;
      for (const OpId issued : graph.order.ops_of(call)) {
        token.hash += scramble(scramble(graph.process.device_of(issued)) +
                               (std::uint64_t{graph.ops.name[issued]} << 8) + static_cast<int>(graph.ops.kind[issued]));
        if (is_kernel(graph.ops.kind[issued]))
          token.kernel_ns = std::min(token.kernel_ns + graph.ops.duration(issued), model::kMaxTime);
      }
      // A copy's stack is always taken, while those of launches are sampled and may be missing.
      if (is_copy(kind)) token.hash = scramble(token.hash + site_key(graph.process, call));
      tokens.add(token);
    } else if (explicit_wait(graph, call) || (with_polls && ends_poll(graph, call))) {
      tokens.add({.hash = scramble(scramble(site_key(graph.process, call))), .call = call, .sync = true});
    }
  }
  return tokens;
}

/// The thread that drives the loop, or kNone if none lives long enough and all must be taken together.
ThreadId driving_thread(const Graph& graph, IdRange<CallId> calls, bool kernels_first) {
  struct Life {
    CallId first = kNone, last{0};
    Index issues = 0;
    bool syncs = false, launches = false;

    auto rank() const { return std::tuple(launches, syncs, issues); }
  };
  Table<ThreadId, Life> lives(graph.process.threads.size());
  for (const CallId call : calls) {
    Life& life = lives[graph.calls.thread[call]];
    life.syncs |= explicit_wait(graph, call);
    if (graph.order.ops_of(call).empty()) continue;
    life.first = std::min(life.first, call);
    life.last = call;
    ++life.issues;
    for (const OpId op : graph.order.ops_of(call)) life.launches |= kernels_first && is_kernel(graph.ops.kind[op]);
  }
  ThreadId best = kNone;
  for (const ThreadId thread : lives.ids()) {
    const Life& life = lives[thread];
    if (life.issues < count_issued(graph, calls) / 200 + 3 || life.last - life.first < (calls.last - calls.first) / 2)
      continue;
    if (best == kNone || life.rank() > lives[best].rank()) best = thread;
  }
  return best;
}

/// The longest pause of the thread between two tokens: frees belong to the iteration before it, allocations after.
Interval pause_between(const Graph& graph, CallId before, CallId after) {
  Interval longest{graph.calls.start[after], graph.calls.start[after]};
  for (CallId call = after; call > before;) {
    const CallId previous = graph.order.previous_call[call];
    const CallId earlier = previous == kNone || previous < before ? before : previous;
    const Interval pause{graph.calls.end[earlier], graph.calls.start[call]};
    if (pause.length() >= longest.length()) longest = pause;
    call = earlier;
  }
  return longest;
}

/// Threads that meet after each round finish it at different times, so it ends when none of them is in a call.
Interval quietest_part(const Graph& graph, CallId before, Interval pause) {
  Time busy_until = pause.start;
  std::optional<Interval> longest;
  for (CallId call = before.back(kCallsInFlight); call < graph.calls.end_id() && graph.calls.start[call] <= pause.end;
       ++call) {
    if (is_query(graph.process.api_kind(call))) continue;
    const Interval quiet{busy_until, graph.calls.start[call]};
    if (quiet.length() > 0 && (!longest || quiet.length() > longest->length())) longest = quiet;
    busy_until = std::max(busy_until, graph.calls.end[call]);
  }
  return longest.value_or(pause);
}

std::vector<Interval> issues_between(const Graph& graph, const Tokens& tokens, const std::vector<Index>& cuts) {
  std::vector<Interval> issues;
  Time begin = cuts.empty() ? 0 : graph.calls.start[tokens.call(cuts.front())];
  for (std::size_t row = 1; row < cuts.size(); ++row) {
    const CallId last = tokens.call(cuts[row] - 1);
    const Time end = graph.calls.end[last];
    const Interval pause = row + 1 < cuts.size()
                               ? quietest_part(graph, last, pause_between(graph, last, tokens.call(cuts[row])))
                               : Interval{end, end};
    if (pause.start > begin) issues.push_back({begin, pause.start});
    begin = std::max(begin, pause.end);
  }
  return issues;
}

double issued_share(const Graph& graph, const std::vector<Interval>& issues, IdRange<CallId> all) {
  return count_issued(graph, issues) / std::max<Index>(1, count_issued(graph, all));
}

/// Whether the last call of `outer` is a sync that `inner` does not make.
bool ends_with_own_sync(const Graph& graph, Interval outer, Interval inner) {
  const CallId after = first_call_from(graph.process, outer.end);
  if (after == CallId(0) || !explicit_wait(graph, after - 1)) return false;
  for (CallId call = first_call_from(graph.process, inner.start);
       call < graph.calls.end_id() && graph.calls.start[call] < inner.end; ++call) {
    if (site_key(graph.process, call) == site_key(graph.process, after - 1)) return false;
  }
  return true;
}

/// Stretches each instance over a sync that follows it, which is as much the iteration's as one inside.
void take_in_trailing_syncs(const Graph& graph, std::vector<Interval>& issues) {
  for (std::size_t row = 0; row < issues.size(); ++row) {
    const Time limit = row + 1 < issues.size() ? issues[row + 1].start : model::kMaxTime;
    for (CallId call = first_call_from(graph.process, issues[row].end);
         call < graph.calls.end_id() && graph.calls.end[call] <= limit && graph.order.ops_of(call).empty(); ++call) {
      if (explicit_wait(graph, call) && graph.stood_still(call)) issues[row].end = graph.calls.end[call];
    }
  }
}

}  // namespace

std::vector<Interval> instances_on_main_thread(const model::Process& process, model::StringId name) {
  std::map<ThreadId, std::vector<Interval>> by_thread;
  for (const model::Range& range : process.ranges) {
    if (range.name != name || range.end <= range.start) continue;
    auto& instances = by_thread[range.thread];
    if (instances.empty() || range.start >= instances.back().end) {
      instances.push_back({range.start, range.end});
    } else {
      instances.back().end = std::max(instances.back().end, range.end);
    }
  }
  std::vector<Interval> most;
  for (auto& [thread, instances] : by_thread) {
    if (instances.size() > most.size()) most = std::move(instances);
  }
  return most;
}

std::set<std::uint64_t> kinds_of_step(const Graph& graph, Interval issue) {
  std::set<std::uint64_t> kinds;
  const Tokens tokens = tokens_of(graph, calls_in(graph.process, issue), kNone);
  for (Index at = 0; at < tokens.size(); ++at) kinds.insert(tokens.hash(at));
  return kinds;
}

bool waits_on_purpose(const Graph& graph, CallId call) {
  return explicit_wait(graph, call) ||
         (graph.process.api_kind(call) == model::ApiKind::Copy && graph.host.blocks[call] != Blocks::Never);
}

Loop find_loop(const Graph& graph, const LoopSearch& search) {
  const IdRange<CallId> calls = calls_in(graph.process, search.within);
  const auto outside = [&](Interval when) {
    return when.end <= search.within.start || when.start >= search.within.end;
  };
  const ThreadId driver = driving_thread(graph, calls, !search.first_format);
  const Tokens tokens = tokens_of(graph, calls, driver, !search.first_format);
  const Repetitions found = find_repetitions(tokens, search.fewest, search.fewest_without_sync);
  Loop loop{.issues = driver == kNone ? thread_rounds(graph) : std::vector<Interval>{}};
  std::erase_if(loop.issues, outside);
  take_in_trailing_syncs(graph, loop.issues);
  if (loop.issues.empty()) loop.issues = issues_between(graph, tokens, found.cuts);
  const std::size_t repetitions = loop.issues.size();
  const Interval inner_iteration =
      repetitions == 0 ? Interval{} : loop.issues[std::min<std::size_t>(1, repetitions - 1)];
  const Interval repeating =
      repetitions == 0 ? Interval{} : Interval{loop.issues.front().start, loop.issues.back().end};
  const double needed = kRangeCoverage * (repetitions == 0 ? 1 : issued_share(graph, loop.issues, calls));

  std::map<model::StringId, double> lengths;
  for (const model::Range& range : graph.process.ranges) {
    if ((range.names_work || search.first_format) && !outside({range.start, range.end}))
      lengths[range.name] += static_cast<double>(range.end - range.start);
  }
  std::vector<std::pair<double, model::StringId>> longest;
  longest.reserve(lengths.size());
  for (const auto& [name, length] : lengths) longest.emplace_back(-length, name);
  std::sort(longest.begin(), longest.end());
  longest.resize(std::min(longest.size(), kRangesTried));

  double covered = 0;
  for (const auto& [length, name] : longest) {
    std::vector<Interval> instances = instances_on_main_thread(graph.process, name);
    std::erase_if(instances, outside);
    if (instances.size() < (repetitions == 0 ? 2 : 3)) continue;
    // Warm-up iterations differ and the last may be cut short, so the launches can show a few too few.
    const std::size_t beside =
        search.first_format ? instances.size() : std::count_if(instances.begin(), instances.end(), [&](Interval when) {
          return when.end > repeating.start && when.start < repeating.end;
        });
    // What repeats may be as rare as a snapshot, and then the steps around it hold all of its work.
    const bool holds_rare = !search.first_format && loop.name.empty() && beside >= kRareEvent * repetitions &&
                            count_issued(graph, instances) >= count_issued(graph, loop.issues) &&
                            ends_with_own_sync(graph, instances.back(), {});
    if (repetitions != 0 && beside > repetitions + std::max<std::size_t>(3, repetitions / 4) && !holds_rare) continue;
    // A range round many iterations that each read their results is an epoch, and their syncs still close them.
    if (found.read_results) {
      const bool closed = ends_with_own_sync(graph, instances.back(), inner_iteration);
      if (repetitions > (closed ? kMostBatchesInAClosedStep : kMostBatchesInAStep) * instances.size()) continue;
    }
    const double share = issued_share(graph, instances, calls);
    const bool inner = repetitions != 0 && instances.size() > loop.issues.size() && share >= 0.95 * covered;
    if (share < needed || (!loop.name.empty() && !inner && share <= 1.05 * covered)) continue;
    loop = {graph.process.strings[name], std::move(instances)};
    covered = share;
  }
  if (!loop.name.empty()) take_in_trailing_syncs(graph, loop.issues);
  return loop;
}

}  // namespace whywait::analysis
