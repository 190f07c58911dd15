#include "injector/store/allocation_rows.hpp"

#include <algorithm>
#include <utility>

#include "injector/memory/heap.hpp"

namespace whywait::injector {
namespace {

constexpr std::size_t kMostPageable = 10'000, kMostUnknownValues = 100'000;
constexpr std::uint64_t kFirstMappable = 1 << 16;

bool is_the_drivers(trace::AllocationKind kind) { return kind < trace::AllocationKind::Pageable; }

}  // namespace

void AllocationRows::catch_up() {
  if (!ledger::has_changes()) return;
  for (const auto& [allocation, end] : ledger::take_changes()) {
    end == 0 ? open(allocation) : close(ledger::key_of(allocation.kind, allocation.address), end);
  }
}

bool AllocationRows::was_allocated_earlier(std::uint64_t value) {
  if (value < kFirstMappable || value >= AddressFilter::kHighestAddress || unknown_to_driver_.contains(value))
    return false;
  const std::optional<earlier::Found> found = earlier::adopt(value);
  if (found && !found->in_ledger) filter.add(found->address, found->bytes);
  catch_up();  // Whatever the answer: it may have been adopted and freed just now.
  if (filter.is_allocated(value)) return true;
  if (unknown_to_driver_.size() > kMostUnknownValues) unknown_to_driver_.clear();
  unknown_to_driver_.insert(value);
  return false;
}

void AllocationRows::open(const ledger::Allocation& allocation) {
  open_[ledger::key_of(allocation.kind, allocation.address)] = {allocation, ++last_id_};
  if (is_the_drivers(allocation.kind)) filter.add(allocation.address, allocation.bytes);
}

void AllocationRows::close(std::uint64_t key, std::int64_t end) {
  const auto node = open_.extract(key);
  if (node.empty()) return;
  const Open& open = node.mapped();
  if (is_the_drivers(open.allocation.kind)) filter.remove(open.allocation.address);
  if (!open.written) return write(open, catalog_.time(end));
  database_.run("UPDATE allocations SET end_ns = ? WHERE id = ?", catalog_.time(end), open.id);
}

void AllocationRows::write(const Open& open, std::int64_t end) {
  const ledger::Allocation& allocation = open.allocation;
  table_.add(open.id, catalog_.time(allocation.start), end, allocation.address, allocation.bytes, allocation.kind,
             catalog_.stack(allocation.stack), allocation.earlier);
}

void AllocationRows::note_pageable(std::uint64_t address, std::uint64_t bytes, std::int64_t time) {
  if (is_allocated(address) || bytes < heap::kLeastBytes) return;
  const std::optional<ledger::Allocation> made = heap::find(address, bytes, time);
  if (!made) return;
  if (pageable_starts_.size() > kMostPageable) pageable_starts_.clear();
  if (std::exchange(pageable_starts_[made->address], made->start) != made->start) write({*made, ++last_id_}, kNull);
}

void AllocationRows::flush() {
  std::vector<Open*> unwritten;
  if (std::exchange(last_flushed_, last_id_) == last_id_) return table_.flush();
  for (auto& [key, open] : open_) {
    if (!std::exchange(open.written, true)) unwritten.push_back(&open);
  }
  std::ranges::sort(unwritten, {}, &Open::id);
  for (const Open* open : unwritten) write(*open, kNull);
  table_.flush();
}

}  // namespace whywait::injector
