#include "analyzer/analysis/metrics/host_time.hpp"

#include <cmath>
#include <numeric>

#include "analyzer/analysis/host/deed_names.hpp"
#include "analyzer/analysis/naming.hpp"

namespace whywait::analysis {
namespace {

constexpr std::size_t kMostHostRows = 100;
constexpr double kLeastHostShare = 0.001;  // Of the steady part.
constexpr double kNamedInside = 0.3;       // Of a row.

std::uint64_t line_key(const model::Frame& frame) { return std::uint64_t{frame.file} << 32 | frame.line; }

/// The user's innermost line, which inside a DataLoader is not the one that a fix changes.
const model::Frame* own_frame(const model::Process& process, const Deed& deed) {
  const bool has_user = deed.stack != kNone && process.sites[deed.stack].user_depth != kNone;
  return has_user ? &process.sites[deed.stack].user : deed.purpose.frame;
}

}  // namespace

Index HostTimeTally::row_of(DeedId id, Sides sides) {
  const model::Process& process = graph_.process;
  const Deed deed = id == kNone ? Deed{} : graph_.profile[id];
  const auto side_key = [&](CallId call) -> std::uint64_t {
    if (call == kNone) return 0;
    const Index stack = process.calls.stack[call];
    return stack < process.sites.size() && process.sites[stack].user.line != 0 ? line_key(process.sites[stack].user)
                                                                               : ~site_key(process, call);
  };
  const model::Frame* frame = own_frame(process, deed);
  // In Python, time that no sample fell into goes to the line of the call that it leads up to.
  const Index next = sides.after == kNone ? kNone : process.calls.stack[sides.after];
  if (frame == nullptr && id == kNone && next < process.sites.size() && process.sites[next].user.line != 0 &&
      process.sites[next].user.kind == model::FrameKind::Python && process.host.period > 0)
    frame = &process.sites[next].user;
  const auto key = frame != nullptr
                       ? std::tuple(deed.state, std::uint64_t{0}, line_key(*frame), frame->function)
                       : std::tuple(deed.state, side_key(sides.before), side_key(sides.after), Index{kNone});
  const auto [row, fresh] = known_.try_emplace(key, rows_.size());
  if (fresh) rows_.push_back({frame != nullptr ? Sides{kNone, sides.after} : sides});
  return row->second;
}

Index HostTimeTally::count(DeedId deed, Sides sides, double time) {
  const Index row = row_of(deed, sides);
  rows_[row].times[deed] += time;
  rows_[row].total += time;
  return row;
}

void HostTimeTally::draw(Index row, Interval when, OpId waiter) {
  if (slices_ != nullptr && when.length() > 0) slices_->push_back({when, row, waiter});
}

void HostTimeTally::add(const Leg& leg) {
  const HostProfile& profile = graph_.profile;
  if (!profile.known() || leg.when.length() <= 0) return;
  const CallId next = first_call_from(graph_.process, leg.when.end);
  const Sides sides{leg.call != kNone ? profile.call_before(leg.call) : next > CallId(0) ? next - 1 : kNone, leg.call};
  const CallId beside = sides.after != kNone ? sides.after : sides.before;
  if (beside == kNone) return;
  HostProfile::Split split = profile.split(graph_.calls.thread[beside], leg.call, leg.when);
  // Samples that stand for the whole leg are drawn to its ends.
  if (!split.own.empty() && split.rest < 1) {
    split.own.front().when.start = leg.when.start;
    split.own.back().when.end = leg.when.end;
  }
  for (const Portion& portion : split.own) draw(count(portion.deed, sides, portion.time), portion.when, leg.op);
  if (split.pool != nullptr) {
    const auto [row, fresh] = row_of_pool_.try_emplace(split.pool, pooled_.size());
    if (fresh) pooled_.push_back({split.pool, sides});
    pooled_[row->second].time += split.rest;
    if (split.own.empty()) draw(row_of(split.pool->by_line.front().deed, sides), leg.when, leg.op);
  } else if (split.rest > 0) {
    const Index row = count(kNone, sides, split.rest);
    if (split.own.empty()) draw(row, leg.when, leg.op);
  }
}

HostTime HostTimeTally::word(const Row& row) const {
  const model::Process& process = graph_.process;
  std::vector<Portion> portions;
  for (const auto& [deed, time] : row.times) {
    if (deed != kNone) portions.push_back({deed, time});
  }
  Deed deed = portions.empty() ? Deed{} : graph_.profile[summed_by(portions, by_deed).front().deed];
  deed.purpose.frame = own_frame(process, deed);
  HostTime worded{.place = place_of_deed(process, deed, row.sides.before, row.sides.after),
                  .state = deed.state,
                  .exposed_ns = std::llround(row.total),
                  .blocked_in = process.strings[deed.blocked_in]};
  if (row.sides.before != kNone) worded.follows = place_of_stack(process, process.calls.stack[row.sides.before]);
  if (deed.purpose.frame == nullptr && row.sides.before == kNone && worded.place.line != 0)
    worded.place = place_of_stack(process, process.calls.stack[row.sides.after]);
  const auto [inside, share] = slowest_function(process, graph_.profile, portions);
  if (inside != nullptr && !inside->is_users && share >= kNamedInside &&
      process.strings[inside->function] != worded.place.function)
    worded.inside = describe_frame(process, *inside);
  return worded;
}

std::optional<std::vector<HostTime>> HostTimeTally::finish(Time steady_ns) {
  if (!graph_.profile.known()) return std::nullopt;
  for (const auto& [pool, sides, time] : pooled_) {
    for (const Portion& portion : pool->by_deed) count(portion.deed, sides, portion.time * time);
  }
  std::vector<Index> ranked;
  for (const auto& [key, row] : known_) {
    if (rows_[row].total >= std::max(1.0, kLeastHostShare * static_cast<double>(steady_ns))) ranked.push_back(row);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](Index row) { return std::llround(rows_[row].total); });
  ranked.resize(std::min(ranked.size(), kMostHostRows));
  std::vector<HostTime> listed;
  std::vector<Index> places(rows_.size(), kNone);
  for (const Index row : ranked) {
    places[row] = static_cast<Index>(listed.size());
    listed.push_back(word(rows_[row]));
  }
  if (slices_ == nullptr) return listed;

  std::ranges::stable_sort(*slices_, {}, [](const HostSlice& slice) { return slice.when.start; });
  std::vector<HostSlice> joined;
  for (HostSlice slice : *slices_) {
    slice.row = places[slice.row];
    if (slice.row == kNone) continue;
    const bool continues = !joined.empty() && joined.back().row == slice.row && joined.back().waiter == slice.waiter &&
                           slice.when.start - joined.back().when.end <= graph_.process.host.period;
    if (!joined.empty()) slice.when.start = std::max(slice.when.start, joined.back().when.end);
    if (slice.when.length() <= 0) continue;
    if (continues) joined.back().when.end = slice.when.end;
    if (!continues) joined.push_back(slice);
  }
  *slices_ = std::move(joined);
  return listed;
}

}  // namespace whywait::analysis
