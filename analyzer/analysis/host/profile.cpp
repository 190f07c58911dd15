#include "analyzer/analysis/host/profile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <memory_resource>

namespace whywait::analysis {
namespace {

using model::HostSpan;
using model::HostState;

/// A gap this many periods long has samples enough of its own.
constexpr Time kPeriodsInLongGap = 3;

/// A run's samples are taken to be evenly spaced.
double samples_in(const HostSpan& span, Interval when) {
  if (span.samples == 1 || span.end == span.start)
    return when.start <= span.start && span.start < when.end ? span.samples : 0;
  const double spacing = static_cast<double>(span.end - span.start) / (span.samples - 1);
  const auto before = [&](Time moment) {
    return std::clamp<double>(std::ceil(static_cast<double>(moment - span.start) / spacing), 0, span.samples);
  };
  return before(when.end) - before(when.start);
}

Table<ThreadId, std::size_t> count_python_spans(const model::Process& process) {
  Table<ThreadId, std::size_t> counts(process.threads.size());
  for (const HostSpan& span : process.host.spans) {
    counts[span.thread] += span.stack != kNone && !process.stacks[span.stack].empty() &&
                           process.stacks[span.stack].back().kind != model::FrameKind::Native;
  }
  return counts;
}

ThreadId find_lead(const model::Process& process, const Order& order,
                   const Table<ThreadId, std::size_t>& python_spans) {
  const auto rank = [&](ThreadId thread) {
    return std::tuple(order.thread_calls[thread].first != kNone, process.threads[thread].id == process.identity.pid,
                      python_spans[thread]);
  };
  ThreadId lead = kNone;
  for (const ThreadId thread : python_spans.ids()) {
    if (python_spans[thread] > 0 && (lead == kNone || rank(thread) > rank(lead))) lead = thread;
  }
  return lead;
}

void scale_to(std::span<Portion> portions, double total) {
  const double sum = total_time(portions);
  for (Portion& portion : portions) portion.time *= total / sum;
}

}  // namespace

double total_time(std::span<const Portion> portions) {
  double total = 0;
  for (const Portion& portion : portions) total += portion.time;
  return total;
}

std::vector<Portion> summed_by(std::span<const Portion> portions, const std::function<std::uint64_t(DeedId)>& key) {
  if (portions.size() <= 1) return {portions.begin(), portions.end()};
  std::array<std::byte, 2048> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::map<std::uint64_t, std::pair<Portion, double>> sums(&memory);  // With its largest member's time.
  for (const Portion& portion : portions) {
    auto& [sum, largest] = sums.try_emplace(key(portion.deed), Portion{.when = portion.when}, -1).first->second;
    sum.time += portion.time;
    sum.when = hull_of(sum.when, portion.when);
    if (portion.time > largest) largest = portion.time, sum.deed = portion.deed;
  }
  std::vector<Portion> summed;
  summed.reserve(sums.size());
  for (const auto& [unused, sum] : sums) summed.push_back(sum.first);
  std::ranges::stable_sort(summed, std::greater(), &Portion::time);
  return summed;
}

HostProfile::HostProfile(const model::Process& process, const Order& order, const Handoffs& handoffs)
    : process_(process), order_(order), handoffs_(handoffs) {
  if (!known()) return;
  python_spans_ = count_python_spans(process);
  lead_ = find_lead(process, order, python_spans_);
  name_deeds();
  if (process.host.period > 0) fill_pools();
}

void HostProfile::name_deeds() {
  std::map<std::tuple<Index, HostState, model::StringId, ThreadId>, DeedId> known_deeds;
  std::map<std::tuple<Activity, model::StringId, std::uint32_t, model::StringId, HostState>, Index> lines;
  deed_of_span_.reserve(process_.host.spans.size());
  for (const HostSpan& span : process_.host.spans) {
    const auto [row, fresh] =
        known_deeds.try_emplace({span.stack, span.state, span.blocked_in, span.holder}, deeds_.end_id());
    deed_of_span_.push_back(row->second);
    if (!fresh) continue;
    const Purpose purpose = find_purpose(process_, span.stack, span.state);
    const model::Frame at = purpose.frame != nullptr ? *purpose.frame : model::Frame{};
    // Native code has only its state to go by.
    const HostState state = purpose.frame == nullptr ? span.state : HostState::Running;
    const auto line = lines.try_emplace({purpose.activity, at.file, at.line, at.function, state}, lines.size()).first;
    deeds_.push_back({span.stack, span.state, span.blocked_in, span.holder, purpose, line->second});
  }
}

CallId HostProfile::call_before(CallId call) const {
  const auto handoffs = handoffs_.of(call);
  return handoffs.empty() ? order_.previous_call[call] : handoffs.front().after;
}

std::uint64_t HostProfile::pool_key(CallId call) const {
  const CallId before = call_before(call);
  const auto length = static_cast<std::uint64_t>(process_.calls.start[call] - process_.calls.end[before]);
  std::uint64_t key = std::bit_width(length) / 2;
  for (const CallId side : {before, call}) {
    const Index stack = process_.calls.stack[side];
    const model::Frame user = stack < process_.sites.size() ? process_.sites[stack].user : model::Frame{};
    key = (key * 1'000'003 + user.file) * 1'000'003 + (user.line != 0 ? user.line : stack);
  }
  return key;
}

bool HostProfile::is_short(Interval when) const { return when.length() < kPeriodsInLongGap * process_.host.period; }

void HostProfile::fill_pools() {
  for (const CallId call : process_.calls.ids()) {
    const CallId before = call_before(call);
    if (before == kNone) continue;
    const Interval gap{process_.calls.end[before], process_.calls.start[call]};
    if (is_short(gap))
      add_portions(actor(process_.calls.thread[call], gap), gap, false, pools_[pool_key(call)].by_deed);
  }
  std::erase_if(pools_, [](const auto& row) { return row.second.by_deed.empty(); });
  for (auto& [key, pool] : pools_) {
    pool.by_deed = summed_by(pool.by_deed, by_deed);
    scale_to(pool.by_deed, 1);
    pool.by_line = summed_by(pool.by_deed, [&](DeedId deed) { return deeds_[deed].line; });
  }
}

void HostProfile::add_portions(ThreadId thread, Interval when, bool exact, std::vector<Portion>& portions) const {
  const std::vector<HostSpan>& spans = process_.host.spans;
  const Time period = process_.host.period;
  if (!exact && period == 0) return;
  auto span = std::partition_point(spans.begin(), spans.end(), [&](const HostSpan& row) {
    return std::pair(row.thread, row.end) < std::pair(thread, when.start);
  });
  for (; span != spans.end() && span->thread == thread && span->start < when.end; ++span) {
    if ((span->samples == 0) != exact) continue;
    const Time reach = exact ? 0 : period / 2;
    const Interval inside{std::max(span->start - reach, when.start), std::min(span->end + reach, when.end)};
    const double time =
        exact ? static_cast<double>(inside.length()) : samples_in(*span, when) * static_cast<double>(period);
    if (time > 0) portions.push_back({deed_of_span_[span - spans.begin()], time, inside});
  }
}

bool HostProfile::works(ThreadId thread, Interval when) const {
  thread_local std::vector<Portion> portions;  // This is asked for every gap between calls.
  portions.clear();
  for (const bool exact : {true, false}) add_portions(thread, when, exact, portions);
  // What no exact span covers is idle too.
  const double whole = process_.host.period == 0 ? static_cast<double>(when.length()) : total_time(portions);
  std::erase_if(portions, [&](const Portion& portion) {
    const Deed& deed = deeds_[portion.deed];
    return deed.purpose.activity == Activity::Other && (deed.state == HostState::Lock || deed.purpose.frame == nullptr);
  });
  return 2 * total_time(portions) > whole;
}

ThreadId HostProfile::actor(ThreadId thread, Interval when) const {
  if (lead_ == kNone || thread == lead_) return thread;
  // A library's thread may enter Python now and then, for a callback.
  constexpr std::size_t kSeldom = 100;
  if (kSeldom * python_spans_[thread] < python_spans_[lead_] && !works(thread, when)) return lead_;
  return !works(thread, when) && works(lead_, when) ? lead_ : thread;
}

IntervalSet HostProfile::times_of(Activity activity) const {
  const std::vector<HostSpan>& spans = process_.host.spans;
  IntervalSet times;
  for (std::size_t at = 0; at < spans.size(); ++at) {
    if (spans[at].thread == lead_ && deeds_[deed_of_span_[at]].purpose.activity == activity)
      times.append({spans[at].start - process_.host.period, spans[at].end + process_.host.period});
  }
  return times;
}

HostProfile::Split HostProfile::split(ThreadId thread, CallId call, Interval when) const {
  Split split{.rest = static_cast<double>(when.length()), .actor = thread};
  if (!known() || when.length() <= 0) return split;
  thread = split.actor = actor(thread, when);
  split.own.reserve(8);
  add_portions(thread, when, true, split.own);
  split.rest -= total_time(split.own);
  if (process_.host.period == 0 || split.rest <= 0) return split;

  const CallId before = call == kNone ? kNone : call_before(call);
  const Interval gap = before == kNone ? when : Interval{process_.calls.end[before], process_.calls.start[call]};
  if (before != kNone && is_short(gap)) {
    if (const auto pool = pools_.find(pool_key(call)); pool != pools_.end()) split.pool = &pool->second;
    return split;
  }
  const std::size_t exact = split.own.size();
  add_portions(thread, when, false, split.own);
  // The short end of a long gap is like the samples just before it.
  if (split.own.size() == exact)
    add_portions(thread, {std::max(gap.start, when.start - 2 * process_.host.period), when.end}, false, split.own);
  if (split.own.size() == exact) return split;
  // Where samples are missing, as while a sampler is held up, the time stays unknown.
  const auto sampled = std::span(split.own).subspan(exact);
  const double covered = std::min(split.rest, 2 * total_time(sampled) + static_cast<double>(process_.host.period));
  scale_to(sampled, covered);
  split.rest -= covered;
  for (Portion& portion : sampled)
    portion.when = {std::max(portion.when.start, when.start), std::max(portion.when.end, when.start)};
  std::ranges::stable_sort(split.own, {}, [](const Portion& portion) { return portion.when.start; });
  return split;
}

DeedId HostProfile::main_deed(CallId call) const {
  if (!known() || call == kNone) return kNone;
  const model::Calls& calls = process_.calls;
  const CallId before = call_before(call);
  const Split split =
      this->split(calls.thread[call], call, {before == kNone ? 0 : calls.end[before], calls.start[call]});
  const double whole = total_time(split.own) + split.rest;
  const auto lines = summed_by(split.own, [&](DeedId deed) { return deeds_[deed].line; });
  if (!lines.empty() && 2 * lines.front().time > whole) return lines.front().deed;
  const bool pooled = split.pool != nullptr && 2 * split.pool->by_line.front().time * split.rest > whole;
  return pooled ? split.pool->by_line.front().deed : kNone;
}

std::vector<Portion> HostProfile::totals(ThreadId thread, const IntervalSet& when) const {
  std::vector<Portion> portions;
  for (const Interval& part : when.parts()) {
    for (const bool exact : {true, false}) add_portions(thread, part, exact, portions);
  }
  return summed_by(portions, by_deed);
}

}  // namespace whywait::analysis
