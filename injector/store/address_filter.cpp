#include "injector/store/address_filter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace whywait::injector {
namespace {

// Sizes and counts lie below, where an executable may be mapped too.
constexpr std::uint64_t kLowestStrayAddress = std::uint64_t{1} << 40;

/// The first range that ends after the address.
template <typename Ranges>
auto first_past(Ranges& ranges, std::uint64_t address) {
  const auto next = ranges.upper_bound(address);
  return next != ranges.begin() && std::prev(next)->second > address ? std::prev(next) : next;
}

}  // namespace

void AddressFilter::add(std::uint64_t address, std::uint64_t bytes) {
  for (auto old = first_past(alive_, address); old != alive_.end() && old->first < address + bytes;) bury(old++);
  alive_[address] = address + bytes;
  lowest_ = std::min(lowest_, address);
  highest_ = std::max(highest_, address + bytes);
}

void AddressFilter::remove(std::uint64_t address) {
  if (const auto range = alive_.find(address); range != alive_.end()) bury(range);
}

void AddressFilter::bury(Ranges::iterator range) {
  std::uint64_t start = range->first, end = range->second;
  alive_.erase(range);
  for (auto old = first_past(freed_, start); old != freed_.end() && old->first < end; old = freed_.erase(old)) {
    start = std::min(start, old->first);
    end = std::max(end, old->second);
  }
  freed_[start] = end;
}

void AddressFilter::age() {
  freed_before_ = std::exchange(freed_, {});
  mapped_pages_.clear();
}

bool AddressFilter::is_allocated(std::uint64_t value) const {
  const auto holds = [&](const Ranges& ranges) {
    const auto range = first_past(ranges, value);
    return range != ranges.end() && range->first <= value;
  };
  return value >= lowest_ && value < highest_ && (holds(alive_) || holds(freed_) || holds(freed_before_));
}

bool AddressFilter::is_mapped(std::uint64_t value) {
  if (value < kLowestStrayAddress || value >= kHighestAddress) return false;
  static const auto page_size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const auto [page, fresh] = mapped_pages_.try_emplace(value - value % page_size);
  unsigned char resident = 0;
  if (fresh) page->second = mincore(reinterpret_cast<void*>(page->first), 1, &resident) == 0;
  return page->second;
}

}  // namespace whywait::injector
