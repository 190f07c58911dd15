#include "injector/nvtx/ranges.hpp"

#include <algorithm>
#include <map>

#include "injector/events/thread_log.hpp"
#include "injector/host/clock.hpp"
#include "injector/host/guest.hpp"
#include "injector/session/window.hpp"

namespace whywait::injector {
namespace {

// A program that never closes its ranges must not use up memory, so past these the oldest are forgotten.
constexpr std::size_t kDeepestNesting = 1000;
constexpr std::size_t kMostStarted = 50'000;

struct StartedRanges {
  std::uint64_t last_id = 0;
  std::map<std::uint64_t, OpenRange> open;
};

OpenRange open_range(Domain domain, std::string_view name, trace::RangeKind kind) {
  const bool ends_capture = immortal<Window>().on_range_opened(name);
  return {{.start = now(), .domain = domain, .tid = ThreadLog::mine().tid(), .kind = kind},
          std::string(name.substr(0, ThreadLog::kLongestName)),
          ends_capture};
}

void close_range(OpenRange& range) {
  Window& window = immortal<Window>();
  range.entry.end = now();
  if (window.covers(range.entry.start)) ThreadLog::mine().append(range.entry, range.name);
  if (range.ends_capture) window.close();
}

int level_of(const std::vector<OpenRange>& ranges, Domain domain) {
  return static_cast<int>(std::count_if(ranges.begin(), ranges.end(),
                                        [&](const OpenRange& range) { return range.entry.domain == domain; }));
}

}  // namespace

int push_range(Domain domain, std::string_view name) {
  OpenRange range = open_range(domain, name, trace::RangeKind::PushPop);
  ThreadLog& log = ThreadLog::mine();
  const std::lock_guard lock(log.ranges_mutex);
  auto& ranges = log.open_ranges;
  if (ranges.size() == kDeepestNesting) ranges.erase(ranges.begin(), ranges.begin() + kDeepestNesting / 2);
  const int level = level_of(ranges, domain);
  ranges.push_back(std::move(range));
  return level;
}

int pop_range(Domain domain) {
  ThreadLog& log = ThreadLog::mine();
  std::unique_lock lock(log.ranges_mutex);
  auto& ranges = log.open_ranges;
  const auto innermost = std::find_if(ranges.rbegin(), ranges.rend(),
                                      [&](const OpenRange& range) { return range.entry.domain == domain; });
  if (innermost == ranges.rend()) return -1;
  OpenRange range = std::move(*innermost);
  ranges.erase(std::next(innermost).base());
  const int level = level_of(ranges, domain);
  lock.unlock();
  close_range(range);
  return level;
}

std::uint64_t start_range(Domain domain, std::string_view name) {
  OpenRange range = open_range(domain, name, trace::RangeKind::StartEnd);
  auto& started = immortal<StartedRanges>();
  const std::lock_guard lock(shared_mutex());
  if (started.open.size() == kMostStarted) started.open.erase(started.open.begin());
  started.open.emplace(++started.last_id, std::move(range));
  return started.last_id;
}

void end_range(std::uint64_t id) {
  auto& started = immortal<StartedRanges>();
  std::unique_lock lock(shared_mutex());
  auto node = started.open.extract(id);
  lock.unlock();
  if (node) close_range(node.mapped());
}

void add_mark(Domain domain, std::string_view name) {
  const std::int64_t time = now();
  if (!immortal<Window>().covers(time)) return;
  ThreadLog& log = ThreadLog::mine();
  log.append({time, time, domain, log.tid(), trace::RangeKind::Mark}, name);
}

}  // namespace whywait::injector
