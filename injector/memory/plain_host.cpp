#include "injector/memory/plain_host.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "injector/cupti/driver.hpp"
#include "injector/host/guest.hpp"

namespace whywait::injector {
namespace {

/// Disjoint: each one's start, by its end.
struct PlainPinned : std::map<std::uint64_t, std::uint64_t> {};

std::atomic<bool> any_pinned{false}, pinned_may_be_unreadable{false};

/// Ranges that were made unreadable, until a thread that may take the lock strikes them from PlainPinned.
struct Unreadable {
  std::atomic<bool> taken{false};
  std::atomic<std::uint64_t> start{0}, end{0};  // The end comes last, and is 0 until then.
};
constinit Unreadable unreadable[256];
std::atomic<bool> any_unreadable{false};

/// Both need the lock.
void strike(std::uint64_t start, std::uint64_t end) {
  auto& ranges = immortal<PlainPinned>();
  for (auto range = ranges.upper_bound(start); range != ranges.end() && range->second < end;)
    range = ranges.erase(range);
}

void strike_unreadable() {
  if (!any_unreadable || !any_unreadable.exchange(false)) return;
  for (Unreadable& range : unreadable) {
    const std::uint64_t end = range.end.exchange(0);
    if (end == 0) continue;
    strike(range.start, end);
    range.taken = false;
  }
}

bool is_plain_pinned(std::uint64_t address, std::uint64_t bytes) {
  if (pinned_may_be_unreadable.load(std::memory_order_relaxed)) return false;
  const std::lock_guard lock(shared_mutex());
  strike_unreadable();
  const auto& ranges = immortal<PlainPinned>();
  const auto range = ranges.upper_bound(address);
  return range != ranges.end() && range->second <= address && bytes <= range->first - address;
}

}  // namespace

PlainHost plain_host_at(std::uint64_t address, std::uint64_t bytes) {
  // The driver is asked each time: it alone knows of variables, and of what a reset has freed.
  unsigned type = 0, managed = 0;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* answers[] = {&type, &managed};
  if (address == 0 || !driver().pointer_attributes(2, questions, answers, address) || managed != 0)
    return PlainHost::No;
  if (type == 0) return PlainHost::Pageable;
  return type == CU_MEMORYTYPE_HOST && is_plain_pinned(address, bytes) ? PlainHost::Pinned : PlainHost::No;
}

void note_plain_pinned(std::uint64_t address, std::uint64_t bytes) {
  forget_plain_pinned(address, bytes);
  any_pinned = true;
  const std::lock_guard lock(shared_mutex());
  if (bytes != 0) immortal<PlainPinned>()[address + bytes] = address;
}

void distrust_pinned(std::uint64_t address, std::uint64_t bytes) {
  if (!any_pinned || bytes == 0 || pinned_may_be_unreadable) return;
  const std::uint64_t page = getpagesize();
  for (Unreadable& range : unreadable) {
    if (range.taken.exchange(true)) continue;
    range.start = address;
    range.end = std::max((address + bytes + page - 1) / page * page, page);  // Whole pages are protected.
    any_unreadable = true;
    return;
  }
  pinned_may_be_unreadable = true;
}

void never_trust_pinned() { pinned_may_be_unreadable = true; }

void forget_plain_pinned(std::uint64_t address, std::uint64_t bytes) {
  const std::lock_guard lock(shared_mutex());
  strike_unreadable();
  strike(address, address + bytes);
}

}  // namespace whywait::injector
